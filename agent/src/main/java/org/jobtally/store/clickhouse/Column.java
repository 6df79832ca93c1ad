package org.jobtally.store.clickhouse;

import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A column, and how a row gives its value. */
record Column<R>(String name, Type type, boolean nullable, Function<R, @Nullable Object> value) {

    /** Types that every supported server has, and the codecs that a current one stores them with. */
    enum Type {
        TEXT("String", "ZSTD"),
        /** Text with few distinct values. */
        LABEL("String", "ZSTD"),
        TEXT_LIST("Array(String)", "ZSTD"),
        FLAG("UInt8", "ZSTD"),
        INT("Int32", "ZSTD"),
        LONG("Int64", "ZSTD"),
        /** A number that is near the previous row's. */
        SERIAL("Int64", "Delta, ZSTD"),
        HASH("UInt64", "ZSTD"),
        DOUBLE("Float64", "ZSTD"),
        /** Whole seconds. */
        TIME("DateTime('UTC')", "ZSTD");

        final String sql;
        final String codecs;

        Type(String sql, String codecs) {
            this.sql = sql;
            this.codecs = codecs;
        }

        /** For the Java type of a figure or a fact. */
        static Type of(Class<?> type) {
            Map<Class<?>, Type> types = Map.of(
                    String.class,
                    TEXT,
                    Boolean.class,
                    FLAG,
                    Integer.class,
                    INT,
                    Long.class,
                    LONG,
                    Double.class,
                    DOUBLE);
            return type.isEnum() ? LABEL : Objects.requireNonNull(types.get(type), type.getName());
        }
    }

    static <R> Column<R> required(String name, Type type, Function<R, @Nullable Object> value) {
        return new Column<>(name, type, false, value);
    }

    static <R> Column<R> optional(String name, Type type, Function<R, @Nullable Object> value) {
        return new Column<>(name, type, true, value);
    }

    /** The same column in a table whose rows hold this one's. */
    <S> Column<S> of(Function<S, R> part) {
        return new Column<>(name, type, nullable, row -> value.apply(part.apply(row)));
    }

    String sqlType() {
        return nullable ? "Nullable(" + type.sql + ")" : type.sql;
    }

    /** Whether a server's column takes this one's values unchanged. */
    boolean fits(String serverType) {
        return serverType.equals(sqlType()) || serverType.equals(dictionaryType());
    }

    String definition(ServerVersion server) {
        if (!server.isCurrent()) {
            return Sql.name(name) + " " + sqlType();
        }
        return Sql.name(name) + " " + (type == Type.LABEL ? dictionaryType() : sqlType()) + " CODEC(" + type.codecs
                + ")";
    }

    private String dictionaryType() {
        return "LowCardinality(" + sqlType() + ")";
    }
}
