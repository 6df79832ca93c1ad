package org.jobtally.store;

import org.jobtally.support.Amounts;

/** What a job can waste. */
public enum Resource {
    MEMORY("byte", "GiB-hour", Amounts.BYTE_SECONDS_PER_GIB_HOUR),
    CPU("cpu", "CPU-hour", 3600),
    GPU("gpu", "GPU-hour", 3600);

    private final String unit;
    private final String hourName;
    private final double secondsPerHour;

    Resource(String unit, String hourName, double secondsPerHour) {
        this.unit = unit;
        this.hourName = hourName;
        this.secondsPerHour = secondsPerHour;
    }

    /** How the names of its amounts end in JSON and CSV: {@code _byte_seconds}. */
    public String suffix() {
        return "_" + unit + "_seconds";
    }

    /** The unit that people are shown. */
    public String hourName() {
        return hourName;
    }

    public double hours(double unitSeconds) {
        return unitSeconds / secondsPerHour;
    }
}
