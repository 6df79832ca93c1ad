package org.jobtally.support;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads records of strings, numbers, booleans, enums (in lower case), instants, lists and other records.
 * Output is ASCII, so no name can carry a control sequence to a terminal. Streams are left open.
 */
public final class Json {
    /** Marks a value whose fields stand directly in the object that holds it. */
    public interface Inline {}

    /** An object whose fields come from a table. It is read by its {@code public static fromJson(Map<?, ?>)}. */
    public interface Keyed {
        Map<String, @Nullable Object> toJson();
    }

    public static final int MAX_DOCUMENT_BYTES = 16 << 20;

    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .disable(StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
            .disable(StreamReadFeature.AUTO_CLOSE_SOURCE)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxDocumentLength(MAX_DOCUMENT_BYTES)
                    .maxNestingDepth(32)
                    // ClickHouse gives a whole record as one string.
                    .maxStringLength(4 << 20)
                    .build())
            .build();

    private Json() {}

    /** Writes one line. Maps with string keys are written as objects too. */
    public static void writeLine(Object value, OutputStream out) throws IOException {
        try (JsonGenerator generator = FACTORY.createGenerator(out)) {
            write(generator, value, UnaryOperator.identity());
            generator.writeRaw('\n');
        }
    }

    public static void writePretty(Object value, OutputStream out) throws IOException {
        writePretty(value, UnaryOperator.identity(), out);
    }

    /** Each value, at any depth, is written as what {@code replace} gives for it. */
    public static void writePretty(Object value, UnaryOperator<Object> replace, OutputStream out) throws IOException {
        try (JsonGenerator generator = FACTORY.createGenerator(out)) {
            generator.setPrettyPrinter(new DefaultPrettyPrinter(Separators.createDefaultInstance()
                    .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
                    .withArrayEmptySeparator("")));
            write(generator, value, replace);
            generator.writeRaw('\n');
        }
    }

    /** One line, with its newline. */
    public static byte[] toLine(Object value) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try {
            writeLine(value, out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return out.toByteArray();
    }

    /** Reads one record. Unknown fields are skipped; a missing or mistyped one is named in the exception. */
    public static <T> T read(Class<T> type, InputStream in) throws IOException {
        return bind(type, readTree(in));
    }

    public static <T> T read(Class<T> type, byte[] json) throws IOException {
        return read(type, new ByteArrayInputStream(json));
    }

    /** Reads one document as maps, lists, strings, numbers and booleans, for a look at it before {@link #bind}. */
    public static @Nullable Object readTree(InputStream in) throws IOException {
        try (JsonParser parser = FACTORY.createParser(in)) {
            if (parser.nextToken() == null) {
                throw new IOException("no JSON: the text is empty");
            }
            Object tree = tree(parser);
            if (parser.nextToken() != null) {
                throw new IOException("text after the JSON document");
            }
            return tree;
        } catch (JsonProcessingException e) {
            throw new IOException("not valid JSON: " + e.getOriginalMessage(), e);
        }
    }

    public static <T> T bind(Class<T> type, @Nullable Object tree) throws IOException {
        try {
            return field(type, tree, "the document");
        } catch (IllegalArgumentException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    /** For a {@link Keyed} type. Throws {@link IllegalArgumentException} with that name if the value does not fit. */
    public static <T> T field(Class<T> type, @Nullable Object tree, String name) {
        return type.cast(JsonBinding.value(type, tree, name));
    }

    private static @Nullable Object tree(JsonParser parser) throws IOException {
        switch (parser.currentToken()) {
            case START_OBJECT -> {
                Map<String, @Nullable Object> object = new LinkedHashMap<>();
                for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                    parser.nextToken();
                    object.put(name, tree(parser));
                }
                return object;
            }
            case START_ARRAY -> {
                List<@Nullable Object> array = new ArrayList<>();
                while (!parser.nextToken().isStructEnd()) {
                    array.add(tree(parser));
                }
                return array;
            }
            case VALUE_STRING -> {
                return parser.getText();
            }
            case VALUE_NUMBER_INT -> {
                // ClickHouse prints a float below 1e21 as a whole number.
                if (parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER) {
                    return parser.getDoubleValue();
                }
                return parser.getLongValue();
            }
            case VALUE_NUMBER_FLOAT -> {
                return parser.getDoubleValue();
            }
            case VALUE_TRUE, VALUE_FALSE -> {
                return parser.getBooleanValue();
            }
            default -> {
                return null;
            }
        }
    }

    private static void write(JsonGenerator out, @Nullable Object given, UnaryOperator<Object> replace)
            throws IOException {
        Object value = given == null ? null : replace.apply(given);
        if (value == null || (value instanceof Double number && !Double.isFinite(number))) {
            out.writeNull();
        } else if (value instanceof Double number) {
            out.writeNumber(number);
        } else if (value instanceof Long || value instanceof Integer) {
            out.writeNumber(((Number) value).longValue());
        } else if (value instanceof Boolean flag) {
            out.writeBoolean(flag);
        } else if (value instanceof String || value instanceof Instant) {
            out.writeString(value.toString());
        } else if (value instanceof Enum<?> constant) {
            out.writeString(constant.name().toLowerCase(Locale.ROOT));
        } else if (value instanceof List<?> list) {
            out.writeStartArray();
            for (Object element : list) {
                write(out, element, replace);
            }
            out.writeEndArray();
        } else {
            out.writeStartObject();
            writeFields(out, value, replace);
            out.writeEndObject();
        }
    }

    private static void writeFields(JsonGenerator out, Object value, UnaryOperator<Object> replace) throws IOException {
        if ((value instanceof Keyed keyed ? keyed.toJson() : value) instanceof Map<?, ?> map) {
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                out.writeFieldName(String.valueOf(entry.getKey()));
                write(out, entry.getValue(), replace);
            }
            return;
        }
        for (RecordShape.Field field : RecordShape.of(value.getClass()).fields()) {
            Object component = field.get(value);
            if (field.inline() && component != null) {
                writeFields(out, component, replace);
            } else {
                out.writeFieldName(field.name());
                write(out, component, replace);
            }
        }
    }
}
