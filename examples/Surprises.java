/** Optimized code bets that the program will go on as it began. Here it loses twice. */
public class Surprises {
    static class Tax {
        int on(int price) { return price / 5; }
    }

    static class NoTax extends Tax {
        int on(int price) { return 0; }
    }

    static int gross(Tax tax, int price) {
        if (price < 0) return 0;
        return price + tax.on(price);
    }

    static long sell(Tax tax, int lowest) {
        long sum = 0;
        for (int price = lowest; price < 1000; price++) sum += gross(tax, price);
        return sum;
    }

    static long season(Tax tax, int lowest) {
        long sum = 0;
        for (int day = 0; day < 50_000; day++) sum += sell(tax, lowest);
        return sum;
    }

    public static void main(String[] args) {
        System.out.println(season(new Tax(), 0));
        System.out.println(season(new Tax(), -10));
        System.out.println(season(new NoTax(), 0));
    }
}
