package org.jobtally.server.metrics;

import java.nio.charset.StandardCharsets;

/** A metric's name and meaning, in Prometheus's text format. A name that ends in {@code _total} is a counter. */
final class Family {
    final String name;
    final byte[] header;

    /** The name without the suffix that tells its kind. A scrape lists the families in this order. */
    final String stem;

    Family(String name, String help) {
        this.name = name;
        stem = isCounter(name) || isInfo() ? name.substring(0, name.lastIndexOf('_')) : name;
        header = ("# HELP " + name + " " + help.replace("\\", "\\\\").replace("\n", "\\n") + "\n# TYPE " + name
                        + (isCounter(name) ? " counter\n" : " gauge\n"))
                .getBytes(StandardCharsets.UTF_8);
    }

    static boolean isCounter(String name) {
        return name.endsWith("_total");
    }

    /** Its series have only labels to tell, and the value 1. */
    boolean isInfo() {
        return name.endsWith("_info");
    }
}
