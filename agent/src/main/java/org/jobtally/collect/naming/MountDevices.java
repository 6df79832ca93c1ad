package org.jobtally.collect.naming;

import java.nio.file.Path;
import java.util.List;
import org.jobtally.kernel.Mount;
import org.jspecify.annotations.Nullable;

/** The device that an exit record gives for a file: its mount's. On btrfs and overlayfs, stat gives another. */
final class MountDevices {
    private final List<Mount> mounts;

    MountDevices(List<Mount> mounts) {
        this.mounts = mounts;
    }

    /** For a path without links. Null if no mount holds it, as in a chroot. */
    @Nullable
    Long deviceOf(Path file) {
        String device = null;
        int deepest = 0;
        for (Mount mount : mounts) {
            // Of two mounts at one point, the later hides the earlier.
            if (file.startsWith(mount.point()) && mount.point().getNameCount() >= deepest) {
                deepest = mount.point().getNameCount();
                device = mount.device();
            }
        }
        return device == null ? null : encode(device);
    }

    /** As the kernel's new_encode_dev. */
    private static @Nullable Long encode(String majorAndMinor) {
        int colon = majorAndMinor.indexOf(':');
        try {
            long major = Long.parseLong(majorAndMinor.substring(0, Math.max(0, colon)));
            long minor = Long.parseLong(majorAndMinor.substring(colon + 1));
            return (minor & 0xff) | (major << 8) | ((minor & ~0xffL) << 12);
        } catch (NumberFormatException malformed) {
            return null;
        }
    }
}
