import java.io.File;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;

/**
 * Joins three generated tables and prints sums by region. The first argument is the number of orders. With a second,
 * the name of a file, an executor is killed once the first shuffle is being read.
 */
public class Orders {
    static UDF1<Long, Long> trap(String marker) {
        return amount -> {
            if (marker != null && amount == 4242 && new File(marker).createNewFile()) {
                new ProcessBuilder("sh", "-c", "kill -KILL " + ProcessHandle.current().pid()).start().waitFor();
            }
            return amount;
        };
    }

    public static void main(String[] args) {
        SparkSession spark = SparkSession.builder().appName("orders").getOrCreate();
        spark.udf().register("trap", trap(args.length > 1 ? args[1] : null), DataTypes.LongType);
        spark.range(0, Long.parseLong(args[0]), 1, 4)
                .selectExpr("id * 7919 % 20000 customer", "id * 31 % 500 product", "id % 5000 amount")
                .createOrReplaceTempView("orders");
        spark.range(20000).selectExpr("id", "concat('region ', id % 7) region").createOrReplaceTempView("customers");
        spark.range(500).selectExpr("id", "cast(id / 8 as decimal(9, 3)) price").createOrReplaceTempView("products");
        String query = """
                select region, count(distinct customer), sum(trap(amount) * price), max(xxhash64(region, amount))
                from orders join customers on customer = customers.id join products on product = products.id
                group by region order by region""";
        for (Row row : spark.sql(query).collectAsList()) System.out.println(row);
        spark.stop();
    }
}
