import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

/** Drives the JDBC driver against the server that the PG* variables name, which holds schema.sql. */
class Metadata {
    static int failures;

    public static void main(String[] args) throws Exception {
        var env = System.getenv();
        String url = "jdbc:postgresql://%s:%s/%s".formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"));
        try (Connection conn = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
            metadata(conn.getMetaData());
            statements(conn);
        }
        System.exit(failures == 0 ? 0 : 1);
    }

    static void metadata(DatabaseMetaData m) throws SQLException {
        String user = m.getUserName(), database = m.getConnection().getCatalog();
        want("getCatalogs", true, () -> rows(m.getCatalogs(), "TABLE_CAT").contains(database));
        want("getSchemas", "shop", () -> rows(m.getSchemas(null, "sh%"), "TABLE_SCHEM"));
        want("getTables", "orders TABLE; parts TABLE; cheap VIEW",
            () -> rows(m.getTables(null, "public", "%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME", "TABLE_TYPE"));
        want("getColumns", "id int4 10 0 NO null; code varchar 8 0 NO null; price numeric 6 2 YES 1; tags _text 2147483647 0 YES null",
            () -> rows(m.getColumns(null, "public", "parts", "%"),
                "COLUMN_NAME", "TYPE_NAME", "COLUMN_SIZE", "DECIMAL_DIGITS", "IS_NULLABLE", "COLUMN_DEF"));
        want("getColumns of an identity", "id YES; body NO", () -> rows(m.getColumns(null, "shop", "notes", null), "COLUMN_NAME", "IS_AUTOINCREMENT"));
        want("getPrimaryKeys", "id 1 orders_pkey; region 2 orders_pkey",
            () -> rows(m.getPrimaryKeys(null, "public", "orders"), "COLUMN_NAME", "KEY_SEQ", "PK_NAME"));
        want("getBestRowIdentifier", "id", () -> rows(m.getBestRowIdentifier(null, "public", "parts", 0, false), "COLUMN_NAME"));
        want("getIndexInfo", "orders_pkey f 1 id A; orders_pkey f 2 region A; orders_by_part t 1 part null; "
            + "orders_by_time t 1 at D; orders_by_time t 2 region A; orders_by_time t 3 part A",
            () -> rows(m.getIndexInfo(null, "public", "orders", false, true), "INDEX_NAME", "NON_UNIQUE", "ORDINAL_POSITION", "COLUMN_NAME", "ASC_OR_DESC"));
        String[] link = {"FK_NAME", "FKTABLE_NAME", "FKCOLUMN_NAME", "PKTABLE_NAME", "PKCOLUMN_NAME", "PK_NAME", "KEY_SEQ"};
        String key = "orders_part_fkey orders part parts id parts_pkey 1";
        want("getImportedKeys", key, () -> rows(m.getImportedKeys(null, "public", "orders"), link));
        want("getExportedKeys", key, () -> rows(m.getExportedKeys(null, "public", "parts"), link));
        want("getCrossReference", key, () -> rows(m.getCrossReference(null, "public", "parts", null, "public", "orders"), link));
        want("getTypeInfo", true, () -> rows(m.getTypeInfo(), "TYPE_NAME", "DATA_TYPE").contains("int8 -5;"));
        want("getTablePrivileges", true, () -> rows(m.getTablePrivileges(null, "public", "parts"), "GRANTEE", "PRIVILEGE").contains(user + " SELECT"));
        want("getColumnPrivileges", true, () -> rows(m.getColumnPrivileges(null, "public", "parts", "id"), "GRANTEE", "PRIVILEGE").contains(user + " SELECT"));
        want("getFunctions", "", () -> rows(m.getFunctions(null, "public", "%"), "FUNCTION_NAME"));
        want("getProcedures", "", () -> rows(m.getProcedures(null, "public", "%"), "PROCEDURE_NAME"));
        want("getUDTs", "", () -> rows(m.getUDTs(null, "shop", "none", null), "TYPE_NAME"));
        want("getSQLKeywords", true, () -> m.getSQLKeywords().contains("vacuum"));
        want("getMaxColumnsInIndex", true, () -> m.getMaxColumnsInIndex() >= 32);
        want("getMaxTableNameLength", 63, m::getMaxTableNameLength);
        want("getDefaultTransactionIsolation", true, () -> m.getDefaultTransactionIsolation() >= Connection.TRANSACTION_READ_COMMITTED);
    }

    static void statements(Connection conn) throws SQLException {
        // From its sixth run a statement is prepared on the server, and its values are binary.
        try (PreparedStatement join = conn.prepareStatement("SELECT code, price, tags, at FROM orders JOIN parts p ON p.id = part WHERE price = ? AND region = ?")) {
            for (int run = 1; run <= 7; run++) {
                join.setBigDecimal(1, new BigDecimal("1.25"));
                join.setString(2, "east");
                ResultSet r = join.executeQuery();
                want("run " + run, "true bolt 1.25 [a, b] 2024-01-02T03:04:05.678Z", () -> r.next() + " " + r.getString(1) + " " + r.getBigDecimal(2)
                    + " " + Arrays.toString((String[]) r.getArray(3).getArray()) + " " + r.getObject(4, OffsetDateTime.class));
            }
            ResultSetMetaData columns = join.getMetaData();
            want("a result's columns", "numeric 6 2", () -> columns.getColumnTypeName(2) + " " + columns.getPrecision(2) + " " + columns.getScale(2));
        }
        conn.setAutoCommit(false);
        try (PreparedStatement insert = conn.prepareStatement("INSERT INTO shop.notes (body) VALUES (?)", new String[] {"id"});
                Statement read = conn.createStatement()) {
            for (String body : List.of("a", "b", "c")) {
                insert.setString(1, body);
                insert.addBatch();
            }
            want("a batch", "[1, 1, 1]", () -> Arrays.toString(insert.executeBatch()));
            want("generated keys", "1; 2; 3", () -> rows(insert.getGeneratedKeys(), "id"));
            read.setFetchSize(2);
            want("a fetch size", "a; b; c", () -> rows(read.executeQuery("SELECT body FROM shop.notes ORDER BY id"), "body"));
            conn.rollback();
            want("a rollback", "0", () -> rows(read.executeQuery("SELECT count(*) FROM shop.notes"), "count"));
        }
    }

    static String rows(ResultSet result, String... columns) throws SQLException {
        List<String> rows = new ArrayList<>();
        while (result.next()) {
            List<String> row = new ArrayList<>();
            for (String column : columns) {
                row.add(result.getString(column));
            }
            rows.add(String.join(" ", row));
        }
        return String.join("; ", rows);
    }

    static void want(String what, Object wanted, Callable<Object> call) {
        Object got;
        try {
            got = call.call();
        } catch (Exception e) {
            got = e;
        }
        if (!wanted.equals(got)) {
            failures++;
            System.out.printf("%s:%n got %s%nwant %s%n", what, got, wanted);
        }
    }
}
