package org.jobtally.cli.doctor;

import java.util.List;
import org.jobtally.cli.doctor.Finding.Status;
import org.jobtally.support.SafeText;

/** All of a node's findings; as a record, the shape of the JSON output. */
public record Diagnosis(int schema, boolean healthy, List<Finding> findings) {
    private static final int SCHEMA = 1;
    private static final int COLUMNS = 80;
    private static final int STATUS_COLUMNS = 6;
    private static final int MESSAGE_COLUMN = 22;

    static Diagnosis of(List<Finding> findings) {
        return new Diagnosis(SCHEMA, count(findings, Status.FAILED) == 0, List.copyOf(findings));
    }

    public String text() {
        StringBuilder text = new StringBuilder();
        for (Finding finding : findings) {
            String status = switch (finding.status()) {
                case OK -> "ok";
                case WARNING -> "warn";
                case FAILED -> "FAIL";
            };
            wrap(text, pad(status, STATUS_COLUMNS) + finding.check(), finding.message());
            if (finding.remedy() != null) {
                // Lines after the first are to be pasted, so they stay whole.
                List<String> lines = finding.remedy().lines().toList();
                wrap(text, "", "Remedy: " + lines.get(0));
                lines.stream().skip(1).forEach(line -> text.append("    " + SafeText.forTerminal(line) + "\n"));
            }
        }
        return text + "\nFailed: " + count(findings, Status.FAILED) + ". Warnings: " + count(findings, Status.WARNING)
                + ".\n";
    }

    private static void wrap(StringBuilder text, String head, String words) {
        StringBuilder line = new StringBuilder(pad(head, MESSAGE_COLUMN - 1));
        for (String word : SafeText.forTerminal(words).split(" ", -1)) {
            if (line.length() >= MESSAGE_COLUMN && line.length() + 1 + word.length() > COLUMNS) {
                text.append(line).append('\n');
                line = new StringBuilder(pad("", MESSAGE_COLUMN - 1));
            }
            line.append(' ').append(word);
        }
        text.append(line).append('\n');
    }

    private static String pad(String text, int columns) {
        return text + " ".repeat(Math.max(0, columns - text.length()));
    }

    private static long count(List<Finding> findings, Status status) {
        return findings.stream().filter(finding -> finding.status() == status).count();
    }
}
