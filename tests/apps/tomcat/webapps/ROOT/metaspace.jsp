<%@ page session="false" import="java.lang.management.*" %><%
  System.gc();
  System.gc();
  for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
    if (pool.getName().equals("Metaspace")) out.print(pool.getUsage().getUsed() / 1024);
  }
  out.print(" " + ManagementFactory.getClassLoadingMXBean().getLoadedClassCount());
%>
