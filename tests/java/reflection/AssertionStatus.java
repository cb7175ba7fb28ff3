// flags: -ea -da:AssertionStatus$Off -ea:java.util... -da:java.util.concurrent... -ea:java.util.concurrent.Phaser
/** The most specific of the -ea and -da options decides, for boot classes and for a loader's own. */
public class AssertionStatus {
    static class Off {}

    public static void main(String[] args) {
        Check.equal(true, AssertionStatus.class.desiredAssertionStatus());
        Check.equal(false, Off.class.desiredAssertionStatus());
        Check.equal(false, String.class.desiredAssertionStatus());
        Check.equal(true, java.util.zip.CRC32.class.desiredAssertionStatus());
        Check.equal(false, java.util.concurrent.Semaphore.class.desiredAssertionStatus());
        Check.equal(true, java.util.concurrent.Phaser.class.desiredAssertionStatus());

        // From here on the loader answers, from the directives that the VM hands it.
        AssertionStatus.class.getClassLoader().setClassAssertionStatus("Unrelated", true);
        Check.equal(true, AssertionStatus.class.desiredAssertionStatus());
        Check.equal(false, Off.class.desiredAssertionStatus());
    }
}
