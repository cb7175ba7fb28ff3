import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Answers with the items up to a price, as JSON. */
@WebServlet("/items")
public class Catalogue extends HttpServlet {
    record Item(String name, int cents) {}

    private final transient List<Item> items = IntStream.range(0, 200).mapToObj(i -> new Item("item " + i, i * 37 % 1000)).toList();

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        int limit = Integer.parseInt(request.getParameter("limit"));
        response.setContentType("application/json");
        response.getWriter().print(items.stream()
                .filter(item -> item.cents() <= limit)
                .map(item -> "{\"name\":\"" + item.name() + "\",\"cents\":" + item.cents() + "}")
                .collect(Collectors.joining(",", "[", "]")));
    }
}
