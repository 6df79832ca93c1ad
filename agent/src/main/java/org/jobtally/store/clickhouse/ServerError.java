package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.support.SafeText;

/** An answer other than success. Its message is one line for the admin. */
final class ServerError extends IOException {
    private static final long serialVersionUID = 1;
    private static final int MAX_TEXT_CHARS = 300;
    private static final int PAYLOAD_TOO_LARGE = 413;
    private static final Pattern EXCEPTION =
            Pattern.compile("Code: (\\d{1,6})\\D.{0,40}?Exception: ([^\\n]*?)(?:, e\\.what\\(\\)| \\(version |\\n|$)");
    /** An exception of a library that the server uses. */
    private static final Pattern FOREIGN_EXCEPTION =
            Pattern.compile("[Ee]xception\\. Code: (100[0-2]), ([^\\n]*?)(?: \\(version |\\n|$)");

    // Codes from ClickHouse's ErrorCodes.cpp.
    private static final Set<Integer> BAD_LOGIN = Set.of(192, 193, 194, 516);
    private static final Set<Integer> NO_TABLE = Set.of(60, 81);
    private static final int ACCESS_DENIED = 497;
    private static final int TOO_MANY_PARTS = 252;
    /** A value cannot be parsed or converted, is out of range or too long, or breaks a constraint or a view. */
    private static final Set<Integer> BAD_VALUE =
            Set.of(6, 25, 26, 27, 38, 41, 69, 70, 72, 117, 131, 153, 321, 349, 395, 469);

    private final boolean blamesRows;

    private ServerError(String message, boolean blamesRows) {
        super(message);
        this.blamesRows = blamesRows;
    }

    static ServerError of(String location, int status, String body) {
        Matcher exception = EXCEPTION.matcher(body);
        boolean found = exception.find()
                || exception.reset().usePattern(FOREIGN_EXCEPTION).find();
        int code = found ? Integer.parseInt(exception.group(1)) : 0;
        if (BAD_LOGIN.contains(code) || (code == 0 && status == 401)) {
            return new ServerError(
                    location + " refuses the login: check clickhouse.user and clickhouse.password_file", false);
        }
        if (code == 0) {
            return new ServerError(
                    location + " answers with HTTP status " + status + " and '" + oneLine(body)
                            + "': check that clickhouse_url names ClickHouse's HTTP port",
                    status == PAYLOAD_TOO_LARGE);
        }
        String text = exception.group(2);
        String remedy = NO_TABLE.contains(code) ? "; an agent or 'jobtally import' creates the tables" : "";
        if (code == ACCESS_DENIED && text.contains(" SELECT")) {
            return new ServerError(
                    location + " does not let this node read: for other nodes' jobs, ask on a login node", false);
        }
        return new ServerError(
                location + " says: " + oneLine(text) + " (code " + code + ")" + remedy,
                BAD_VALUE.contains(code) || (code == TOO_MANY_PARTS && text.contains("Too many partitions")));
    }

    /** Whether other rows would have been taken. In doubt it is false, so that the rows are sent again. */
    boolean blamesRows() {
        return blamesRows;
    }

    private static String oneLine(String text) {
        return SafeText.forTerminal(
                SafeText.truncate(text.strip().lines().findFirst().orElse(""), MAX_TEXT_CHARS));
    }
}
