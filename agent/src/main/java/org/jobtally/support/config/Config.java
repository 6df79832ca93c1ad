package org.jobtally.support.config;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings of one file, with flags laid over them. Immutable. Every failure is a {@link ConfigException}. */
public final class Config {
    public static final Config EMPTY = new Config(null, Map.of());
    public static final Path SITE_FILE = Path.of("/etc/jobtally/jobtally.toml");
    private static final int MAX_FILE_BYTES = 256 << 10;

    private final @Nullable Path file;
    private final Map<String, Setting> settings;

    private Config(@Nullable Path file, Map<String, Setting> settings) {
        this.file = file;
        this.settings = settings;
    }

    /** The file named by {@code --config}, else by {@code $JOBTALLY_CONFIG}, else the site's if there is one. */
    public static Config site(@Nullable Path named) {
        String variable = System.getenv("JOBTALLY_CONFIG");
        if (named != null) {
            return read(named);
        }
        if (variable != null && !variable.isBlank()) {
            return read(Path.of(variable));
        }
        return Files.exists(SITE_FILE) ? read(SITE_FILE) : EMPTY;
    }

    public static Config read(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            return parse(in.readNBytes(MAX_FILE_BYTES + 1), file);
        } catch (NoSuchFileException e) {
            throw new ConfigException(file + ": no such config file");
        } catch (AccessDeniedException e) {
            throw new ConfigException(file + ": no permission to read it");
        } catch (IOException e) {
            throw new ConfigException(file + ": cannot be read: " + e.getMessage());
        }
    }

    public static Config parse(String toml) {
        return parse(toml.getBytes(StandardCharsets.UTF_8), Path.of("jobtally.toml"));
    }

    static Config parse(byte[] bytes, Path file) {
        if (bytes.length > MAX_FILE_BYTES) {
            throw new ConfigException(file + ": larger than the limit of 256 KiB");
        }
        try {
            String text = StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
            List<String> lines = text.replace("\ufeff", "").lines().toList();
            // A file of comments alone, as shipped, needs no parser.
            boolean setsNothing = lines.stream().allMatch(line -> line.isBlank() || line.startsWith("#"));
            return new Config(file, setsNothing ? Map.of() : TomlSettings.parse(lines, file));
        } catch (CharacterCodingException e) {
            throw new ConfigException(file + ": not UTF-8 text; save it as UTF-8");
        }
    }

    /** This config with a flag's value in place of the file's. A null value, for a flag not given, changes nothing. */
    public Config with(Key<?> key, @Nullable Object value) {
        if (value == null) {
            return this;
        }
        Map<String, Setting> changed = new LinkedHashMap<>(settings);
        changed.put(key.name(), new Setting(value.toString(), "--" + key.name().replace('_', '-'), Path.of(""), null));
        return new Config(file, changed);
    }

    public <T> T get(Key<T> key) {
        Setting setting = settings.get(key.name());
        if (setting != null && setting.earlierPlace() != null) {
            throw problem(key, "is already set at " + setting.earlierPlace());
        }
        try {
            return setting == null ? key.absent() : key.read(setting.typed(), setting.directory());
        } catch (IllegalArgumentException e) {
            throw problem(key, String.valueOf(e.getMessage()));
        }
    }

    /** Whether the file or a flag gives the key. */
    public boolean has(Key<?> key) {
        return settings.containsKey(key.name());
    }

    /** The names of the keys that are typed otherwise there. */
    public List<String> differences(Config other) {
        return Stream.concat(settings.keySet().stream(), other.settings.keySet().stream())
                .filter(name -> !Objects.equals(typed(name), other.typed(name)))
                .distinct()
                .sorted()
                .toList();
    }

    /** This config, but for those keys, which are as in the other. */
    public Config withValuesOf(Config other, List<String> names) {
        Map<String, Setting> mixed = new LinkedHashMap<>(settings);
        names.forEach(name -> mixed.compute(name, (same, ours) -> other.settings.get(name)));
        return new Config(file, mixed);
    }

    /** Null for a table, whose keys are settings of their own. */
    private @Nullable Object typed(String name) {
        Setting setting = settings.get(name);
        return setting == null || setting.typed() instanceof Map<?, ?> ? null : setting.typed();
    }

    public Optional<Path> file() {
        return Optional.ofNullable(file);
    }

    /** The exception for a value that is well-formed but cannot be used; it names the value's place. */
    public ConfigException problem(Key<?> key, String cause) {
        Setting setting = settings.get(key.name());
        String place = setting == null ? "" : setting.place() + ": ";
        return new ConfigException(place + (place.startsWith("--") ? "" : key.name() + ": ") + cause);
    }

    /** Refuses a key that is none of these, and a value that its key cannot read. */
    public Config checked(List<Key<?>> keys) {
        settings.forEach((name, setting) -> {
            boolean isTable = setting.typed() instanceof Map<?, ?> table
                    && (!table.isEmpty()
                            || keys.stream().anyMatch(key -> key.name().startsWith(name + ".")));
            if (!isTable && keys.stream().noneMatch(key -> (name + ".").startsWith(key.name() + "."))) {
                throw new ConfigException(setting.place() + ": unknown key " + name + NearestKey.hint(name, keys));
            }
        });
        keys.forEach(this::get);
        return this;
    }
}
