package org.jobtally.model;

/** A figure's unit and Java type. A value of any of them fits in the 64 bits that a {@link Usage} keeps for it. */
public record Unit<T>(String word, Class<T> type) {
    public static final Unit<Long> BYTES = new Unit<>("bytes", Long.class);
    public static final Unit<Long> COUNT = new Unit<>("count", Long.class);
    public static final Unit<Double> SECONDS = new Unit<>("seconds", Double.class);
    public static final Unit<Double> BYTE_SECONDS = new Unit<>("byte-seconds", Double.class);
    public static final Unit<Integer> CPUS = new Unit<>("CPUs", Integer.class);
    public static final Unit<Double> MEAN_CPUS = new Unit<>("CPUs", Double.class);
    public static final Unit<Integer> GPUS = new Unit<>("GPUs", Integer.class);
    public static final Unit<Double> JOULES = new Unit<>("joules", Double.class);
    public static final Unit<Boolean> FLAG = new Unit<>("true or false", Boolean.class);
    public static final Unit<PeakSource> SOURCE = new Unit<>("word", PeakSource.class);

    @SuppressWarnings("EnumOrdinal")
    long toBits(T value) {
        if (value instanceof Double number) {
            return Double.doubleToLongBits(number);
        }
        if (value instanceof Boolean flag) {
            return flag ? 1 : 0;
        }
        return value instanceof Enum<?> constant ? constant.ordinal() : ((Number) value).longValue();
    }

    T fromBits(long bits) {
        if (type == Long.class) {
            return type.cast(bits);
        }
        if (type == Double.class) {
            return type.cast(Double.longBitsToDouble(bits));
        }
        if (type == Integer.class) {
            return type.cast((int) bits);
        }
        return type == Boolean.class ? type.cast(bits != 0) : type.getEnumConstants()[(int) bits];
    }
}
