package org.jobtally.scheduler;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A map that keeps only its newest entries. */
final class Recent<V> {
    private final int most;
    private final Map<String, V> entries = new LinkedHashMap<>();

    Recent(int most) {
        this.most = most;
    }

    void put(String key, V value) {
        entries.remove(key);
        entries.put(key, value);
        if (entries.size() > most) {
            entries.remove(entries.keySet().iterator().next());
        }
    }

    @Nullable
    V get(String key) {
        return entries.get(key);
    }

    @Nullable
    V remove(String key) {
        return entries.remove(key);
    }
}
