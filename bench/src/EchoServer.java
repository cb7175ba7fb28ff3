import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * A server with a virtual thread for each connection, on the loopback interface. Its clients are virtual threads too, in
 * a second process on the same VM, since both ends of every connection would be more files than one process may open.
 */
public class EchoServer {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final int MESSAGE_BYTES = 64, MESSAGES = 3;

    static void echo(Socket socket) {
        try (socket) {
            byte[] buffer = new byte[MESSAGE_BYTES];
            for (int count; (count = socket.getInputStream().read(buffer)) > 0; ) {
                socket.getOutputStream().write(buffer, 0, count);
            }
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    static long converse(Socket socket) throws IOException {
        byte[] message = new byte[MESSAGE_BYTES];
        long sum = 0;
        for (int i = 0; i < MESSAGES; i++) {
            message[i]++;
            socket.getOutputStream().write(message);
            for (byte each : socket.getInputStream().readNBytes(MESSAGE_BYTES)) sum += each;
        }
        return sum;
    }

    static void runClients(int connections, int port) throws Exception {
        List<Socket> sockets = new ArrayList<>();
        for (int i = 0; i < connections; i++) {
            sockets.add(new Socket(LOOPBACK, port));
            // An answer keeps the server's queue of new connections from overflowing.
            if (i % 100 == 0) converse(sockets.getLast());
        }
        Rounds.run(16, () -> {
            try (ExecutorService clients = Executors.newVirtualThreadPerTaskExecutor()) {
                List<Future<Long>> sums = new ArrayList<>();
                for (Socket socket : sockets) sums.add(clients.submit(() -> converse(socket)));
                long total = 0;
                for (Future<Long> sum : sums) total += sum.get();
                return total;
            }
        });
    }

    public static void main(String[] args) throws Exception {
        int connections = Integer.parseInt(args[0]);
        if (args.length > 1) {
            runClients(connections, Integer.parseInt(args[1]));
            return;
        }
        try (ServerSocket server = new ServerSocket(0, 1000, LOOPBACK)) {
            Process clients = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-cp",
                    System.getProperty("java.class.path"), "EchoServer", args[0], "" + server.getLocalPort())
                    .inheritIO().start();
            for (int i = 0; i < connections; i++) {
                Socket socket = server.accept();
                Thread.startVirtualThread(() -> echo(socket));
            }
            System.exit(clients.waitFor());
        }
    }
}
