package org.jobtally.support.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jobtally.support.Durations;
import org.jspecify.annotations.Nullable;

/**
 * One setting: its name, default, meaning and type. A dotted name such as {@code store.max_age} is a key of a TOML
 * table. Sizes and durations give their default as it would be typed.
 */
public final class Key<T> {
    /** Turns a typed value into a setting, or throws {@link IllegalArgumentException} with the cause. */
    private interface Reader<T> {
        T read(Object typed, Path directory);
    }

    private final String name;
    private final @Nullable Object typedDefault;
    private final String doc;
    private final Reader<T> reader;
    private final Supplier<T> absent;

    private Key(String name, @Nullable Object typedDefault, String doc, Reader<T> reader, Supplier<T> absent) {
        this.name = name;
        this.typedDefault = typedDefault;
        this.doc = doc;
        this.reader = reader;
        this.absent = absent;
    }

    public static Key<String> text(String name, String fallback, String doc) {
        return of(name, fallback, doc, (typed, directory) -> Typed.text(typed));
    }

    /** A relative path counts from the directory of the file that names it. */
    public static Key<Path> path(String name, String fallback, String doc) {
        return of(name, fallback, doc, Typed::path);
    }

    /** The disk space past which data is deleted, in bytes. */
    public static Key<Long> size(String name, String fallback, String doc) {
        return of(name, fallback, doc, (typed, directory) -> Typed.diskSpace(typed));
    }

    /** The age past which data is deleted. */
    public static Key<Duration> retention(String name, String fallback, String doc) {
        return of(name, fallback, doc, (typed, directory) -> Typed.retention(typed));
    }

    public static Key<Duration> duration(String name, String fallback, String doc) {
        return of(name, fallback, doc, (typed, directory) -> Durations.parse(Typed.text(typed)));
    }

    public static Key<Boolean> flag(String name, boolean fallback, String doc) {
        return of(name, fallback, doc, (typed, directory) -> Typed.flag(typed));
    }

    public static Key<Integer> integer(String name, int fallback, int least, int most, String doc) {
        return of(name, (long) fallback, doc, (typed, directory) -> Typed.integer(typed, least, most));
    }

    public static Key<List<String>> textList(String name, List<String> fallback, String doc) {
        return of(name, fallback, doc, (typed, directory) -> Typed.textList(typed));
    }

    public static Key<Optional<String>> optionalText(String name, String doc) {
        return optional(name, doc, (typed, directory) -> Typed.text(typed));
    }

    public static Key<Optional<Path>> optionalPath(String name, String doc) {
        return optional(name, doc, Typed::path);
    }

    public static Key<Optional<Duration>> optionalRetention(String name, String doc) {
        return optional(name, doc, (typed, directory) -> Typed.retention(typed));
    }

    public static Key<Optional<Duration>> optionalDuration(String name, String doc) {
        return optional(name, doc, (typed, directory) -> Durations.parse(Typed.text(typed)));
    }

    /**
     * This key, checked or parsed further. An {@link IllegalArgumentException} from {@code parse} is reported with
     * the file, line and key.
     */
    public <U> Key<U> map(Function<T, U> parse) {
        return new Key<>(
                name,
                typedDefault,
                doc,
                (typed, directory) -> parse.apply(reader.read(typed, directory)),
                () -> parse.apply(absent.get()));
    }

    public String name() {
        return name;
    }

    public String doc() {
        return doc;
    }

    /** The default as a text, whole number, flag or list; null for an optional key. */
    public @Nullable Object typedDefault() {
        return typedDefault;
    }

    T read(Object typed, Path directory) {
        return reader.read(typed, directory);
    }

    T absent() {
        return absent.get();
    }

    private static <T> Key<T> of(String name, Object fallback, String doc, Reader<T> reader) {
        return new Key<>(name, fallback, doc, reader, () -> reader.read(fallback, Path.of("")));
    }

    /** An empty text switches an optional key off. */
    private static <T> Key<Optional<T>> optional(String name, String doc, Reader<T> reader) {
        return new Key<>(
                name,
                null,
                doc,
                (typed, directory) -> typed instanceof String text && text.isBlank()
                        ? Optional.empty()
                        : Optional.of(reader.read(typed, directory)),
                Optional::empty);
    }
}
