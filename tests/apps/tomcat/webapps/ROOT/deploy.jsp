<%@ page session="false" import="java.lang.management.*, javax.management.*" %><%
  // Deploys or undeploys the application, as its file has come or gone.
  ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("Catalina:type=Deployer,host=localhost"), "check",
      new Object[] {"/app"}, new String[] {"java.lang.String"});
%>
