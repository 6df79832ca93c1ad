package org.jobtally.cli.doctor;

import org.jspecify.annotations.Nullable;

/** The result of one check. A warning costs accuracy or a feature; a failure loses jobs' records or harms jobs. */
public record Finding(
        String check,
        Status status,
        String message,
        @Nullable String remedy) {
    public enum Status {
        OK,
        WARNING,
        FAILED
    }

    static Finding ok(String check, String message) {
        return new Finding(check, Status.OK, message, null);
    }

    static Finding warning(String check, String message, String remedy) {
        return new Finding(check, Status.WARNING, message, remedy);
    }

    static Finding failed(String check, String message, String remedy) {
        return new Finding(check, Status.FAILED, message, remedy);
    }
}
