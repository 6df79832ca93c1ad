package org.jobtally.server.http;

/** The process at the other end of the unix socket, as the kernel saw it when it connected. */
public record Peer(long uid, long gid, int pid) {
    public boolean isRoot() {
        return uid == 0;
    }
}
