package org.jobtally.support;

import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns a parsed tree into records, refusing what does not fit their types. */
final class JsonBinding {
    private JsonBinding() {}

    static <T> T bind(Class<T> type, @Nullable Object tree) throws IOException {
        return type.cast(value(type, tree, "the document"));
    }

    private static Object value(Type type, @Nullable Object tree, String name) throws IOException {
        if (type instanceof ParameterizedType list && tree instanceof List<?> elements) {
            Type elementType = list.getActualTypeArguments()[0];
            List<Object> values = new ArrayList<>(elements.size());
            for (Object element : elements) {
                values.add(value(elementType, element, name));
            }
            return Collections.unmodifiableList(values);
        }
        try {
            Object value = type instanceof Class<?> plain && tree != null ? plain(plain, tree) : null;
            if (value != null) {
                return value;
            }
        } catch (IllegalArgumentException | DateTimeException e) {
            throw new IOException(name + " has a wrong value", e);
        }
        throw new IOException(name + (tree == null ? " is missing" : " has a wrong value"));
    }

    private static @Nullable Object plain(Class<?> type, Object tree) throws IOException {
        if (tree instanceof Map<?, ?> object) {
            return type.isRecord() ? record(type, object) : null;
        }
        if (tree instanceof String text) {
            return text(type, text);
        }
        if (tree instanceof Number number && (type == double.class || type == Double.class)) {
            return Double.isFinite(number.doubleValue()) ? Double.valueOf(number.doubleValue()) : null;
        }
        if (tree instanceof Long number && (type == int.class || type == Integer.class)) {
            return number == number.intValue() ? Integer.valueOf(number.intValue()) : null;
        }
        boolean fits = tree instanceof Long
                ? type == long.class || type == Long.class
                : tree instanceof Boolean && (type == boolean.class || type == Boolean.class);
        return fits ? tree : null;
    }

    private static @Nullable Object text(Class<?> type, String text) {
        if (type == Instant.class) {
            return Instant.parse(text);
        }
        if (type.isEnum()) {
            for (Object constant : type.getEnumConstants()) {
                if (((Enum<?>) constant).name().equalsIgnoreCase(text)) {
                    return constant;
                }
            }
        }
        return type == String.class ? text : null;
    }

    private static Object record(Class<?> type, Map<?, ?> object) throws IOException {
        RecordShape shape = RecordShape.of(type);
        @Nullable Object[] values = new Object[shape.fields().size()];
        for (int i = 0; i < values.length; i++) {
            RecordShape.Field field = shape.fields().get(i);
            Object tree = field.inline() ? object : object.get(field.name());
            values[i] = tree == null && field.nullable() ? null : value(field.type(), tree, field.name());
        }
        return shape.create(values);
    }
}
