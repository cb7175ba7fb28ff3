<%@ page session="false" contentType="text/html; charset=UTF-8" %>
<h1>${param.title} on <%= System.getProperty("java.vm.name") %></h1>
<table>
<% for (int row = 1; row <= 30; row++) { pageContext.setAttribute("row", row); %>
  <tr><td>${row}<td>${row * row}
<% } %>
</table>
