package ledger;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Accounts and the transfers between them. Its tests leave some branches out, for a coverage tool to find. */
public final class Ledger {
    public record Transfer(String from, String to, long cents) {}

    private final List<Transfer> transfers = new ArrayList<>();
    private final Map<String, Long> balances = new TreeMap<>();

    public void deposit(String account, long cents) {
        if (cents <= 0) throw new IllegalArgumentException("not an amount: " + cents);
        balances.merge(account, cents, Long::sum);
    }

    public void transfer(String from, String to, long cents) {
        if (balance(from) < cents) throw new IllegalStateException(from + " lacks " + (cents - balance(from)));
        deposit(to, cents);
        balances.merge(from, -cents, Long::sum);
        transfers.add(new Transfer(from, to, cents));
    }

    public long balance(String account) {
        return balances.getOrDefault(account, 0L);
    }

    public List<Transfer> statement(String account) {
        return transfers.stream().filter(each -> each.from().equals(account) || each.to().equals(account)).toList();
    }

    public String rating(String account) {
        return switch (Long.signum(balance(account) / 10_000)) {
            case 0 -> "modest";
            case 1 -> "wealthy";
            default -> throw new AssertionError("overdrawn");
        };
    }
}
