import com.sun.jna.Callback;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.awt.Color;
import java.awt.Font;
import java.awt.GradientPaint;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.Robot;
import java.awt.event.InputEvent;
import java.awt.image.BufferedImage;
import java.io.File;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.imageio.ImageIO;
import javax.swing.JButton;
import javax.swing.JFrame;
import javax.swing.SwingUtilities;

/** Uses four libraries that have native code, and prints what any JVM must. The argument names the picture. */
public class NativeLibraries {
    public interface C extends Library {
        interface Order extends Callback {
            int invoke(Pointer first, Pointer second);
        }

        void qsort(int[] numbers, long count, long size, Order order);

        int snprintf(byte[] buffer, long size, String format, Object... values);
    }

    static void jna() {
        C c = Native.load("c", C.class);
        int[] numbers = new java.util.Random(1).ints(5000).toArray();
        c.qsort(numbers, numbers.length, Integer.BYTES, (a, b) -> Integer.compare(a.getInt(0), b.getInt(0)));
        byte[] text = new byte[40];
        c.snprintf(text, text.length, "%s %.2f", "sorted", 2.5);
        System.out.println(Native.toString(text) + " " + Arrays.hashCode(numbers));
    }

    static void sqlite() throws SQLException {
        try (var database = DriverManager.getConnection("jdbc:sqlite::memory:"); var statement = database.createStatement()) {
            org.sqlite.Function.create(database, "reversed", new org.sqlite.Function() {
                @Override
                protected void xFunc() throws SQLException {
                    result(new StringBuilder(value_text(0)).reverse().toString());
                }
            });
            statement.execute("create table words (word text)");
            var insert = database.prepareStatement("insert into words values (?)");
            for (int i = 0; i < 20_000; i++) {
                insert.setString(1, "w\u00f6rd" + i);
                insert.executeUpdate();
            }
            var row = statement.executeQuery("select count(*), max(reversed(word)) from words");
            System.out.println("rows " + row.getInt(1) + " " + row.getString(2));
        }
    }

    static void draw(File picture) throws Exception {
        BufferedImage image = new BufferedImage(300, 200, BufferedImage.TYPE_INT_ARGB);
        Graphics2D pen = image.createGraphics();
        pen.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        pen.setPaint(new GradientPaint(0, 0, Color.ORANGE, 300, 200, Color.BLUE));
        pen.fillOval(10, 10, 280, 180);
        pen.setColor(Color.WHITE);
        pen.setFont(new Font(Font.SANS_SERIF, Font.BOLD, 32));
        pen.drawString("Java 2D", 80, 110);
        ImageIO.write(image, "png", picture);
    }

    static void swing() throws Exception {
        CountDownLatch clicked = new CountDownLatch(1);
        JFrame window = new JFrame();
        SwingUtilities.invokeAndWait(() -> {
            JButton button = new JButton("Press");
            button.addActionListener(event -> clicked.countDown());
            window.add(button);
            window.setBounds(0, 0, 200, 200);
            window.setVisible(true);
        });
        Robot mouse = new Robot();
        do {
            mouse.mouseMove(100, 100);
            mouse.mousePress(InputEvent.BUTTON1_DOWN_MASK);
            mouse.mouseRelease(InputEvent.BUTTON1_DOWN_MASK);
        } while (!clicked.await(200, TimeUnit.MILLISECONDS));
        System.out.println("clicked");
        SwingUtilities.invokeAndWait(window::dispose);
    }

    public static void main(String[] args) throws Exception {
        jna();
        sqlite();
        draw(new File(args[0]));
        swing();
    }
}
