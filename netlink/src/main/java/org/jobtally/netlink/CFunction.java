package org.jobtally.netlink;

import com.kenai.jffi.ArrayFlags;
import com.kenai.jffi.CallContext;
import com.kenai.jffi.HeapInvocationBuffer;
import com.kenai.jffi.Invoker;
import com.kenai.jffi.LastError;
import com.kenai.jffi.Library;
import com.kenai.jffi.MemoryIO;
import com.kenai.jffi.Type;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/**
 * A function of the C library that takes up to six integers or pointers. On x86-64 and aarch64 each of those has a
 * register, so one signature serves all. It stands on jffi alone, since jnr-ffi's generated bindings take longer to make
 * than the JVM takes to start.
 */
public final class CFunction {
    private static final int REGISTERS = 6;
    private static final Type WORD = Type.POINTER;
    private static final CallContext SIGNATURE = new CallContext(Type.SINT64, WORD, WORD, WORD, WORD, WORD, WORD);
    private static final Library LIBC = Library.getCachedInstance("libc.so.6", Library.LAZY | Library.LOCAL);
    private static final CFunction STRERROR = new CFunction("strerror");

    /** An array that the function writes to. Whatever it leaves unwritten is undefined afterwards. */
    public record Out(Object array) {}

    private final long address;

    public CFunction(String name) {
        address = LIBC == null ? 0 : LIBC.getSymbolAddress(name);
        if (address == 0) {
            throw new UnsatisfiedLinkError("found no " + name + " in libc.so.6");
        }
    }

    /** For a function that returns an int. The arguments are as for {@link #callLong}. */
    public int call(Object... arguments) {
        return (int) callLong(arguments);
    }

    /** Each argument is an integer, an address, an array of bytes, ints or longs that is read, or an {@link Out}. */
    public long callLong(Object... arguments) {
        HeapInvocationBuffer call = new HeapInvocationBuffer(SIGNATURE);
        for (Object argument : arguments) {
            if (argument instanceof Number number) {
                call.putAddress(number.longValue());
            } else if (argument instanceof Out out) {
                putArray(call, out.array(), ArrayFlags.OUT);
            } else {
                putArray(call, argument, ArrayFlags.IN);
            }
        }
        for (int unused = arguments.length; unused < REGISTERS; unused++) {
            call.putAddress(0);
        }
        return Invoker.getInstance().invokeLong(SIGNATURE, address, call);
    }

    /** As {@link #call}, but it allocates nothing. */
    int callWithWords(long first, long second, long third, long fourth, long fifth) {
        return (int) Invoker.getInstance().invokeN6(SIGNATURE, address, first, second, third, fourth, fifth, 0);
    }

    /** Of the call that this thread made last. */
    public static int errno() {
        return LastError.getInstance().get();
    }

    public static String strerror(int errno) {
        return new String(stringAt(STRERROR.callLong(errno)), StandardCharsets.UTF_8);
    }

    /** The bytes up to the first NUL. */
    public static byte[] stringAt(long address) {
        return MemoryIO.getInstance().getZeroTerminatedByteArray(address);
    }

    /** A view of the C library's memory, for as long as that stays. */
    public static ByteBuffer bytesAt(long address, int length) {
        return MemoryIO.getInstance().newDirectByteBuffer(address, length).order(ByteOrder.nativeOrder());
    }

    public static long addressOf(ByteBuffer direct) {
        return MemoryIO.getInstance().getDirectBufferAddress(direct);
    }

    private static void putArray(HeapInvocationBuffer call, Object array, int direction) {
        if (array instanceof byte[] bytes) {
            call.putArray(bytes, 0, bytes.length, direction);
        } else if (array instanceof int[] ints) {
            call.putArray(ints, 0, ints.length, direction);
        } else {
            long[] longs = (long[]) array;
            call.putArray(longs, 0, longs.length, direction);
        }
    }
}
