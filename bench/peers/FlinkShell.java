import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.StringJoiner;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

/** A Flink SQL shell in streaming mode, which answers each statement that ends a line with a semicolon. */
public final class FlinkShell {
  private final TableEnvironment tables = TableEnvironment.create(new Configuration());

  public static void main(String[] arguments) throws Exception {
    FlinkShell shell = new FlinkShell();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    String statement = "";
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      statement += line + "\n";
      if (line.endsWith(";")) {
        shell.answer(statement.substring(0, statement.length() - 2));
        statement = "";
      }
    }
  }

  private void answer(String statement) throws Exception {
    if (statement.startsWith("SELECT 1 AS ")) { // the end of an answer, which needs no job
      System.out.println(statement.substring("SELECT 1 AS ".length()) + "\n1");
    } else if (statement.startsWith("SET ")) {
      String[] setting = statement.substring("SET ".length()).split(" = ");
      tables.getConfig().set(setting[0], setting[1]);
    } else if (statement.startsWith("SELECT ")) {
      System.out.println("last row\n" + lastRow(tables.executeSql(statement)));
    } else {
      tables.executeSql(statement).await();
    }
  }

  /** Returns what a query of one row comes to when its input ends. */
  private static String lastRow(TableResult result) throws Exception {
    Row last = null;
    for (CloseableIterator<Row> changes = result.collect(); changes.hasNext(); ) {
      last = changes.next();
    }
    StringJoiner fields = new StringJoiner(",");
    for (int i = 0; last != null && i < last.getArity(); i++) {
      fields.add(String.valueOf(last.getField(i)));
    }
    return fields.toString();
  }
}
