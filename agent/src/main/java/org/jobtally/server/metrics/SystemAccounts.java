package org.jobtally.server.metrics;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells the uids of services from those of people. {@code nobody} is no service: whatever has no uid gets that one. */
final class SystemAccounts {
    private static final long USUAL_UID_MIN = 1000;
    private static final Pattern UID_MIN = Pattern.compile("(?m)^\\s*UID_MIN\\s+(\\d{1,10})");

    private final long firstUser;
    private final Path dynamicUids;

    SystemAccounts(Path root) {
        firstUser = Math.min(USUAL_UID_MIN, uidMin(root.resolve("etc/login.defs")));
        dynamicUids = root.resolve("run/systemd/dynamic-uid");
    }

    /** People have uids in DynamicUser's range at large sites, so only one that systemd has handed out counts. */
    boolean includes(long uid) {
        return uid == 0 || uid < firstUser || Files.exists(dynamicUids.resolve(Long.toString(uid)));
    }

    private static long uidMin(Path loginDefs) {
        try {
            Matcher line = UID_MIN.matcher(Files.readString(loginDefs, StandardCharsets.ISO_8859_1));
            return line.find() ? Long.parseLong(line.group(1)) : USUAL_UID_MIN;
        } catch (IOException e) {
            return USUAL_UID_MIN;
        }
    }
}
