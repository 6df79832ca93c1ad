package org.jobtally.cli;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * Fills a command's fields from a well-formed command line. Reading picocli's annotations takes longer than the JVM's
 * start, so this goes by the fields alone: {@code stateDir} is {@code --state-dir}, a list takes the parameters, an
 * object of this package is a mixin, and a transient field is none of these. A test holds that the annotations agree.
 * Help, mistakes and every doubtful form are left to picocli.
 */
final class PlainArguments {
    /** The name under which the parameters' field stands. No option has it. */
    static final String PARAMETERS = "";

    record Slot(Object owner, Field field) {}

    private PlainArguments() {}

    /** The command, ready to call; null if the line is for picocli. */
    static @Nullable Callable<Integer> parse(String name, List<String> words) {
        Callable<Integer> command = switch (name) {
            case "run" -> new RunCommand();
            case "report" -> new ReportCommand();
            case "jobs" -> new JobsCommand();
            case "advise" -> new AdviseCommand();
            case "waste" -> new WasteCommand();
            case "agent" -> new AgentCommand();
            default -> null;
        };
        try {
            return command != null && fill(slots(command), words, name.equals("run")) ? command : null;
        } catch (IllegalArgumentException badValue) {
            return null;
        } catch (IllegalAccessException e) {
            throw new IllegalStateException("cannot set the options of " + name, e);
        }
    }

    static Map<String, Slot> slots(Object owner) throws IllegalAccessException {
        Map<String, Slot> slots = new HashMap<>();
        for (Field field : owner.getClass().getDeclaredFields()) {
            if ((field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) != 0) {
                continue;
            }
            field.setAccessible(true);
            Class<?> type = field.getType();
            if (!type.isEnum() && type.getPackageName().equals(PlainArguments.class.getPackageName())) {
                slots.putAll(slots(field.get(owner)));
            } else {
                slots.put(type == List.class ? PARAMETERS : optionName(field.getName()), new Slot(owner, field));
            }
        }
        return slots;
    }

    private static boolean fill(Map<String, Slot> unset, List<String> words, boolean optionsFirst)
            throws IllegalAccessException {
        List<String> parameters = new ArrayList<>();
        boolean optionsEnded = false;
        for (int at = 0; at < words.size(); at++) {
            String word = words.get(at);
            if (optionsEnded || !word.startsWith("-")) {
                parameters.add(word);
                optionsEnded |= optionsFirst;
            } else if (word.equals("--")) {
                optionsEnded = true;
            } else {
                int equals = word.indexOf('=');
                Slot slot = unset.remove(equals < 0 ? word : word.substring(0, equals));
                if (slot == null) {
                    return false;
                }
                if (slot.field().getType() == boolean.class && equals < 0) {
                    slot.field().set(slot.owner(), true);
                    continue;
                }
                String value = equals >= 0 ? word.substring(equals + 1) : ++at < words.size() ? words.get(at) : "";
                if (value.isEmpty() || value.startsWith("-")) {
                    return false;
                }
                slot.field().set(slot.owner(), convert(value, slot.field().getType()));
            }
        }
        Slot rest = unset.get(PARAMETERS);
        if (rest != null) {
            rest.field().set(rest.owner(), parameters);
        }
        return rest != null || parameters.isEmpty();
    }

    private static Object convert(String value, Class<?> type) {
        if (type == String.class) {
            return value;
        }
        if (type == Path.class) {
            return Path.of(value);
        }
        if (type == Integer.class) {
            return Integer.valueOf(value);
        }
        if (type.isEnum()) {
            for (Object constant : type.getEnumConstants()) {
                if (((Enum<?>) constant).name().toLowerCase(Locale.ROOT).equals(value)) {
                    return constant;
                }
            }
        }
        throw new IllegalArgumentException(value);
    }

    private static String optionName(String fieldName) {
        StringBuilder name = new StringBuilder("--");
        for (int at = 0; at < fieldName.length(); at++) {
            char letter = fieldName.charAt(at);
            name.append(Character.isUpperCase(letter) ? "-" : "").append(Character.toLowerCase(letter));
        }
        return name.toString();
    }
}
