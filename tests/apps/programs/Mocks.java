import static net.bytebuddy.matcher.ElementMatchers.named;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.spy;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import java.util.StringJoiner;
import ledger.Ledger;
import net.bytebuddy.agent.ByteBuddyAgent;
import net.bytebuddy.agent.builder.AgentBuilder;
import net.bytebuddy.asm.Advice;

/** Byte Buddy attaches to this VM, and it and Mockito change classes that are final, loaded and hot. */
public class Mocks {
    static class Doubling {
        @Advice.OnMethodExit
        static void exit(@Advice.Return(readOnly = false) long balance) {
            balance *= 2;
        }
    }

    static long total(Ledger ledger) {
        long sum = 0;
        for (int i = 0; i < 1_000_000; i++) sum += ledger.balance("a");
        return sum;
    }

    public static void main(String[] args) {
        Ledger real = new Ledger();
        real.deposit("a", 1);
        System.out.print(total(real));
        var tool = ByteBuddyAgent.install();
        var advice = new AgentBuilder.Default().disableClassFormatChanges()
                .with(AgentBuilder.RedefinitionStrategy.RETRANSFORMATION)
                .type(named("ledger.Ledger"))
                .transform((type, description, loader, module, domain) -> type.visit(Advice.to(Doubling.class).on(named("balance"))))
                .installOn(tool);
        System.out.print(" " + total(real));
        advice.reset(tool, AgentBuilder.RedefinitionStrategy.RETRANSFORMATION);

        Tariff mocked = mock(Tariff.class), watched = spy(new Tariff());
        when(mocked.price(1)).thenReturn(7);
        StringJoiner joiner = mock(StringJoiner.class);
        when(joiner.length()).thenReturn(9);
        int price = watched.price(2) + watched.price(2);
        verify(watched, times(2)).price(2);
        System.out.println(" " + total(real) + " " + mocked.price(1) + " " + joiner.length() + " " + new StringJoiner("").length() + " " + price);
    }
}

/** Debian's Mockito cannot read a class that is in a nest. */
final class Tariff {
    int price(int count) {
        return 3 * count;
    }
}
