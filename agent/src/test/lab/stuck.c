/*
 * stuck FILE: with FILE on a hung-mount, gets stuck in the kernel until the mount is gone. Reads of its cmdline and
 * environ in /proc hang too: one thread pages in the file while it holds the lock on the address space, another queues
 * to change that space, and every reader queues behind that.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void *change_mapping(void *page) {
  for (int turn = 0; usleep(1000) == 0; turn++) madvise(page, 4096, turn % 2 ? MADV_RANDOM : MADV_SEQUENTIAL);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  char *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, open(argv[argc - 1], O_RDONLY), 0);
  if (page == MAP_FAILED) return perror("mmap"), 1;
  pthread_create(&thread, NULL, change_mapping, page);
  usleep(100000);
  /* A fault within a system call ends in an error, not in SIGBUS. */
  return access(page, F_OK) == 0 || access(page, F_OK) == 0;
}
