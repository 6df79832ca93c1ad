package org.jobtally.cli.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What this process was given, before the launcher's shell and the JVM changed it.
 *
 * @param environment entries of the form {@code NAME=value}
 * @param descriptors the open ones
 */
public record Inheritance(List<RawText> arguments, List<RawText> environment, Set<Integer> descriptors) {

    public static Inheritance ofThisProcess() throws IOException {
        Set<Integer> descriptors = new HashSet<>();
        for (String fd : System.getenv().getOrDefault("JOBTALLY_FDS", "0 1 2").split(" ", -1)) {
            if (!fd.isEmpty()) {
                descriptors.add(Integer.valueOf(fd));
            }
        }
        List<RawText> environment = RawText.split(environmentBytes()).stream()
                .filter(entry -> entry.latin1().indexOf('=') > 0)
                .toList();
        return new Inheritance(
                RawText.split(Files.readAllBytes(Path.of("/proc/self/cmdline"))), environment, descriptors);
    }

    private static byte[] environmentBytes() throws IOException {
        String parts = System.getenv("JOBTALLY_ENVIRON_PARTS");
        if (parts == null) {
            return Files.readAllBytes(Path.of("/proc/self/environ"));
        }
        StringBuilder encoded = new StringBuilder();
        for (int part = 0; part < Integer.parseInt(parts); part++) {
            encoded.append(System.getenv("JOBTALLY_ENVIRON_" + part));
        }
        return Base64.getDecoder().decode(encoded.toString());
    }

    public List<RawText> lastArguments(int count) {
        return arguments.subList(arguments.size() - count, arguments.size());
    }

    /** The bytes of an option's value, which the JVM gave as this text. */
    public RawText optionValue(String decoded) {
        for (RawText argument : arguments) {
            RawText afterEquals =
                    new RawText(argument.latin1().substring(argument.latin1().indexOf('=') + 1));
            for (RawText candidate : List.of(argument, afterEquals)) {
                if (candidate.toString().equals(decoded)) {
                    return candidate;
                }
            }
        }
        return RawText.of(decoded);
    }

    @Nullable
    RawText variable(String name) {
        for (RawText entry : environment) {
            if (entry.latin1().startsWith(name + "=")) {
                return new RawText(entry.latin1().substring(name.length() + 1));
            }
        }
        return null;
    }
}
