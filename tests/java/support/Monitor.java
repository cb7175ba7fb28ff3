import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.tools.attach.VirtualMachine;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.RuntimeMXBean;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;
import javax.management.openmbean.CompositeData;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** A JMX client that examines the Patient with the given process id, as JConsole would. */
public class Monitor {
    static void readEveryAttribute(MBeanServerConnection server) throws Exception {
        for (ObjectName bean : server.queryNames(null, null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(bean).getAttributes()) {
                try {
                    server.getAttribute(bean, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    // The library itself refuses these, where the VM says that it has no such feature.
                    if (!attribute.getName().matches(".*Threshold.*|BootClassPath|ThreadContentionMonitoringEnabled")) throw e;
                }
            }
        }
    }

    static void hearOfCollection(MBeanServerConnection server) throws Exception {
        BlockingQueue<Object> heard = new LinkedBlockingQueue<>();
        for (var collector : ManagementFactory.getPlatformMXBeans(server, GarbageCollectorMXBean.class)) {
            server.addNotificationListener(collector.getObjectName(), (note, x) -> heard.add(note.getUserData()), null, null);
        }
        ManagementFactory.getPlatformMXBean(server, MemoryMXBean.class).gc();
        GarbageCollectionNotificationInfo info;
        do {
            info = GarbageCollectionNotificationInfo.from((CompositeData) heard.take());
        } while (!info.getGcCause().equals("System.gc()"));
        Check.equal("end of major GC", info.getGcAction());
        Check.that(info.getGcInfo().getMemoryUsageAfterGc().get("Old Gen").getUsed() > 12345 * 8, "the specimens live");
    }

    public static void main(String[] args) throws Exception {
        VirtualMachine vm = VirtualMachine.attach(args[0]);
        Check.equal("Ijen", vm.getSystemProperties().getProperty("java.vm.name"));
        String address = vm.startLocalManagementAgent();
        vm.detach();
        try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL(address))) {
            MBeanServerConnection server = connector.getMBeanServerConnection();
            Check.equal(Long.valueOf(args[0]), ManagementFactory.getPlatformMXBean(server, RuntimeMXBean.class).getPid());
            Check.equal(2, ManagementFactory.getPlatformMXBean(server, ThreadMXBean.class).findDeadlockedThreads().length);
            readEveryAttribute(server);
            hearOfCollection(server);
        }
    }
}
