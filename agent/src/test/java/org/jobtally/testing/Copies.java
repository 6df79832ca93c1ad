package org.jobtally.testing;

import java.util.Objects;
import org.jobtally.support.RecordShape;

/** Copies of records with one thing changed. */
public final class Copies {
    private Copies() {}

    /** Replaces the component of that Java name, in the record or in one of its inline parts. */
    @SuppressWarnings("unchecked")
    public static <T extends Record> T with(T record, String component, Object value) {
        Object copy = replaced(record, component, value);
        return (T) Objects.requireNonNull(copy, "no component " + component);
    }

    private static Object replaced(Object record, String component, Object value) {
        RecordShape shape = RecordShape.of(record.getClass());
        Object[] values =
                shape.fields().stream().map(field -> field.get(record)).toArray();
        for (int i = 0; i < values.length; i++) {
            RecordShape.Field field = shape.fields().get(i);
            Object part = field.inline() && values[i] instanceof Record ? replaced(values[i], component, value) : null;
            if (part != null || field.accessor().getName().equals(component)) {
                values[i] = part != null ? part : value;
                return shape.create(values);
            }
        }
        return null;
    }
}
