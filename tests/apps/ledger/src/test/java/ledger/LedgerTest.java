package ledger;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;

import java.util.List;
import org.junit.BeforeClass;
import org.junit.Test;

public class LedgerTest {
    private final Ledger ledger = new Ledger();

    @BeforeClass
    public static void nameTheVm() {
        System.out.println("tested on " + System.getProperty("java.vm.name"));
    }

    @Test
    public void movesMoney() {
        ledger.deposit("a", 500);
        ledger.transfer("a", "b", 200);
        assertEquals(300, ledger.balance("a"));
        assertEquals(List.of(new Ledger.Transfer("a", "b", 200)), ledger.statement("b"));
    }

    @Test
    public void refusesOverdraft() {
        assertThrows(IllegalStateException.class, () -> ledger.transfer("a", "b", 1));
        assertEquals("modest", ledger.rating("a"));
    }

    @Test
    public void addsUp() {
        for (int i = 0; i < 100_000; i++) ledger.deposit("a", 2);
        assertEquals(200_000, ledger.balance("a"));
    }
}
