package org.jobtally.support.config;

import org.jobtally.support.SafeText;

/** A setting that cannot be used. Its message is one line that names the place and the cause. */
public final class ConfigException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public ConfigException(String message) {
        super(SafeText.forTerminal(message));
    }
}
