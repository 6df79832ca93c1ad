package org.jobtally.support.config;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlParseError;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlPosition;
import org.tomlj.TomlTable;

/** Flattens a TOML text to settings under dotted names. Only this class loads the TOML parser. */
final class TomlSettings {
    private static final int MAX_NESTING = 16;

    private final Path file;
    private final Map<String, Setting> settings = new LinkedHashMap<>();

    private TomlSettings(Path file) {
        this.file = file;
    }

    static Map<String, Setting> parse(List<String> lines, Path file) {
        TomlParseResult toml;
        try {
            toml = Toml.parse(String.join("\n", lines));
        } catch (StackOverflowError e) {
            throw new ConfigException(file + ": lists or tables are nested too deeply");
        } catch (RuntimeException | AssertionError e) {
            // The parser's own recovery fails on some broken texts.
            throw new ConfigException(file + ": not valid TOML");
        }
        if (toml.hasErrors()) {
            throw syntaxError(toml.errors().get(0), lines, file);
        }
        TomlSettings flat = new TomlSettings(file);
        flat.add("", toml, 0);
        return flat.settings;
    }

    private void add(String prefix, TomlTable table, int depth) {
        for (String typedName : table.keySet()) {
            String name = prefix + typedName.strip().toLowerCase(Locale.ROOT).replace('-', '_');
            Object value = Objects.requireNonNull(table.get(List.of(typedName)));
            TomlPosition position = table.inputPositionOf(List.of(typedName));
            String place = file + (position == null ? "" : ":" + position.line());
            Setting earlier = settings.get(name);
            Path directory = file.toAbsolutePath().resolveSibling("");
            settings.put(
                    name, new Setting(plain(value, depth), place, directory, earlier == null ? null : earlier.place()));
            if (value instanceof TomlTable inner) {
                add(name + ".", inner, depth + 1);
            }
        }
    }

    private Object plain(Object value, int depth) {
        if (depth > MAX_NESTING) {
            throw new ConfigException(file + ": lists or tables are nested too deeply");
        }
        if (value instanceof TomlArray array) {
            return array.toList().stream().map(item -> plain(item, depth + 1)).toList();
        }
        if (value instanceof TomlTable table) {
            Map<String, Object> entries = new LinkedHashMap<>();
            table.entrySet().forEach(entry -> entries.put(entry.getKey(), plain(entry.getValue(), depth + 1)));
            return entries;
        }
        return value;
    }

    /** The parser's message quotes the text that it met, which may be a password; this one does not. */
    private static ConfigException syntaxError(TomlParseError error, List<String> lines, Path file) {
        int number = error.position().line();
        String line = lines.stream().skip(Math.max(0, number - 1)).findFirst().orElse("");
        Matcher assignment = Pattern.compile("\\s*([\\w.-]+)\\s*=\\s*(.*)").matcher(line);
        String message = String.valueOf(error.getMessage());
        int expected = message.lastIndexOf("expected ");
        String cause = message.startsWith("Unexpected")
                ? "not valid TOML" + (expected > 2 ? "; " + message.substring(expected) : "")
                : message;
        if (assignment.matches() && message.startsWith("Unexpected")) {
            String value = assignment.group(2);
            if (value.matches("(?i)(true|false)\\s*(#.*)?")) {
                cause = "write true or false in lower case";
            } else if (value.matches("[^\"'\\[{].*")) {
                cause = "put the value in straight double quotes";
            }
        }
        return new ConfigException(
                file + ":" + number + ": " + (assignment.matches() ? assignment.group(1) + ": " : "") + cause);
    }
}
