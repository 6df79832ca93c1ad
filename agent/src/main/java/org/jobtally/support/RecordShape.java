package org.jobtally.support;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A record class's components under their JSON names. */
public final class RecordShape {
    private static final ClassValue<RecordShape> SHAPES = new ClassValue<>() {
        @Override
        protected RecordShape computeValue(Class<?> type) {
            return new RecordShape(type);
        }
    };

    private static final Map<Method, Boolean> NULLABLE = new ConcurrentHashMap<>();

    /** One component. Its JSON name is its Java name in snake case, less a leading {@code is_}. */
    public record Field(String name, Class<?> rawType, Type type, Method accessor) {
        public boolean inline() {
            return Json.Inline.class.isAssignableFrom(rawType);
        }

        public @Nullable Object get(Object record) {
            try {
                return accessor.invoke(record);
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException("cannot read " + accessor, e);
            }
        }

        /** Slow the first time, when it parses annotations, so ask only about a value that is missing. */
        boolean nullable() {
            return NULLABLE.computeIfAbsent(
                    accessor, method -> method.getAnnotatedReturnType().isAnnotationPresent(Nullable.class));
        }
    }

    private final List<Field> fields;
    private final Constructor<?> constructor;

    private RecordShape(Class<?> type) {
        RecordComponent[] components = type.getRecordComponents();
        List<Field> found = new ArrayList<>();
        Class<?>[] types = new Class<?>[components.length];
        for (RecordComponent component : components) {
            Method accessor = component.getAccessor();
            accessor.setAccessible(true);
            types[found.size()] = component.getType();
            found.add(new Field(
                    jsonName(component.getName()), component.getType(), component.getGenericType(), accessor));
        }
        fields = List.copyOf(found);
        try {
            constructor = type.getDeclaredConstructor(types);
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException("no canonical constructor in " + type, e);
        }
        constructor.setAccessible(true);
    }

    public static RecordShape of(Class<?> type) {
        return SHAPES.get(type);
    }

    public List<Field> fields() {
        return fields;
    }

    /** Calls the canonical constructor; its refusal becomes an {@link IllegalArgumentException}. */
    public Object create(@Nullable Object[] values) {
        try {
            return constructor.newInstance(values);
        } catch (InvocationTargetException e) {
            throw new IllegalArgumentException(e.getTargetException().getMessage(), e);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot call " + constructor, e);
        }
    }

    private static String jsonName(String javaName) {
        StringBuilder name = new StringBuilder();
        for (int i = 0; i < javaName.length(); i++) {
            char c = javaName.charAt(i);
            if (Character.isUpperCase(c)) {
                name.append('_');
            }
            name.append(Character.toLowerCase(c));
        }
        return name.indexOf("is_") == 0 ? name.substring(3) : name.toString();
    }
}
