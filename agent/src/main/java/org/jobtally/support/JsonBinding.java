package org.jobtally.support;

import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns a parsed tree into records, refusing what does not fit with an {@link IllegalArgumentException}. */
final class JsonBinding {
    private static final ClassValue<Method> FROM_JSON = new ClassValue<>() {
        @Override
        protected Method computeValue(Class<?> type) {
            try {
                return type.getMethod("fromJson", Map.class);
            } catch (NoSuchMethodException e) {
                throw new IllegalStateException("no fromJson in " + type, e);
            }
        }
    };

    private JsonBinding() {}

    static Object value(Type type, @Nullable Object tree, String name) {
        if (type instanceof ParameterizedType list && tree instanceof List<?> elements) {
            Type elementType = list.getActualTypeArguments()[0];
            List<Object> values = new ArrayList<>(elements.size());
            for (Object element : elements) {
                values.add(value(elementType, element, name));
            }
            return Collections.unmodifiableList(values);
        }
        Object value = type instanceof Class<?> plain && tree != null ? plain(plain, tree) : null;
        if (value == null) {
            throw new IllegalArgumentException(name + (tree == null ? " is missing" : " has a wrong value"));
        }
        return value;
    }

    private static @Nullable Object plain(Class<?> type, Object tree) {
        if (tree instanceof Map<?, ?> object) {
            return Json.Keyed.class.isAssignableFrom(type)
                    ? keyed(type, object)
                    : type.isRecord() ? record(type, object) : null;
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
            try {
                return Instant.parse(text);
            } catch (DateTimeException e) {
                return null;
            }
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

    private static Object keyed(Class<?> type, Map<?, ?> object) {
        try {
            return FROM_JSON.get(type).invoke(null, object);
        } catch (ReflectiveOperationException e) {
            throw e.getCause() instanceof IllegalArgumentException refusal
                    ? refusal
                    : new IllegalStateException("cannot read " + type, e);
        }
    }

    private static Object record(Class<?> type, Map<?, ?> object) {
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
