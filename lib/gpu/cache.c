/* An entry is a file named by its key's hash. It holds the value, the whole key, and a checksum of both, so
 * neither damage nor a clash of names can give the wrong code. */
#include "gpu/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { CACHE_BYTES = 128 << 20, ENTRY_BYTES = 32 << 20, NAME_DIGITS = 16 };

uint64_t hash_bytes(uint64_t hash, const void *data, size_t size)
{
    for (const unsigned char *byte = data; size; size--)
        hash = (hash ^ *byte++) * UINT64_C(0x100000001b3);
    return hash;
}

/* An entry is code that we will run, so no one else may be able to write it. */
static bool is_private(const struct stat *file)
{
    return file->st_uid == geteuid() && !(file->st_mode & (S_IWGRP | S_IWOTH));
}

/* Sets `path` to the entry's, and returns the length of its folder's; 0 if there is no folder to use. */
static int find_entry(const char *key, bool create, char path[PATH_MAX])
{
    const char *base = secure_getenv("XDG_CACHE_HOME"), *below = "";
    if (!base || *base != '/') {
        base = secure_getenv("HOME");
        below = "/.cache";
    }
    int length = base && *base == '/' ? snprintf(path, PATH_MAX, "%s%s/cudaops/", base, below) : -1;
    if (length < 0 || length > PATH_MAX - 2 * NAME_DIGITS)
        return 0;
    for (char *slash = path; create && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(path, 0700);
    }
    struct stat folder;
    if (stat(path, &folder) != 0 || !is_private(&folder))
        return 0;
    snprintf(path + length, NAME_DIGITS + 1, "%016llx",
             (unsigned long long)hash_bytes(HASH_START, key, strlen(key)));
    return length;
}

static bool is_sound(struct bytes entry, const char *key)
{
    uint64_t checksum;
    size_t key_size = strlen(key), checked = entry.size - sizeof checksum;
    if (entry.size <= key_size + sizeof checksum)
        return false;
    memcpy(&checksum, entry.data + checked, sizeof checksum);
    return checksum == hash_bytes(HASH_START, entry.data, checked) &&
           memcmp(entry.data + checked - key_size, key, key_size) == 0;
}

bool cache_load(const char *key, struct bytes *out)
{
    char path[PATH_MAX];
    int file = find_entry(key, false, path) ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
    if (file < 0)
        return false;
    struct stat status;
    struct bytes entry = {};
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && is_private(&status) &&
        status.st_size <= ENTRY_BYTES)
        entry = (struct bytes){malloc((size_t)status.st_size + 1), (size_t)status.st_size};
    bool found =
        entry.data && read(file, entry.data, entry.size) == (ssize_t)entry.size && is_sound(entry, key);
    if (found) {
        futimens(file, nullptr); /* it is now the most recently used */
        *out = (struct bytes){entry.data, entry.size - strlen(key) - sizeof(uint64_t)};
    } else {
        free(entry.data);
    }
    close(file);
    return found;
}

struct file {
    char name[2 * NAME_DIGITS];
    struct timespec used;
    off_t size;
};

static int newest_first(const void *left, const void *right)
{
    const struct timespec *a = &((const struct file *)left)->used, *b = &((const struct file *)right)->used;
    return a->tv_sec != b->tv_sec ? (a->tv_sec < b->tv_sec ? 1 : -1) : (int)(b->tv_nsec - a->tv_nsec);
}

/* Entries, and the temporary files of writers that died. */
static int is_ours(const struct dirent *entry)
{
    return strspn(entry->d_name, "0123456789abcdef") == NAME_DIGITS &&
           strlen(entry->d_name) < 2 * (size_t)NAME_DIGITS;
}

/* Removes the least recently used files beyond CACHE_BYTES. */
static void trim(const char *path)
{
    struct dirent **names = nullptr;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    int count = scandirat(folder, ".", &names, is_ours, nullptr);
    struct file *files = count > 0 ? calloc((size_t)count, sizeof *files) : nullptr;
    for (int k = 0; k < count; k++) {
        struct stat status;
        if (files && fstatat(folder, names[k]->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
            files[k] = (struct file){.used = status.st_mtim, .size = status.st_size};
            memcpy(files[k].name, names[k]->d_name, strlen(names[k]->d_name));
        }
        free(names[k]);
    }
    if (files)
        qsort(files, (size_t)count, sizeof *files, newest_first);
    off_t total = 0;
    for (int k = 0; files && k < count; k++)
        if ((total += files[k].size) > CACHE_BYTES)
            unlinkat(folder, files[k].name, 0);
    free(files);
    free(names);
    close(folder);
}

void cache_store(const char *key, struct bytes value)
{
    char path[PATH_MAX], temporary[PATH_MAX + 8];
    uint64_t checksum = hash_bytes(hash_bytes(HASH_START, value.data, value.size), key, strlen(key));
    const struct iovec parts[] = {
        {value.data, value.size}, {(char *)key, strlen(key)}, {&checksum, sizeof checksum}};
    size_t size = value.size + strlen(key) + sizeof checksum;
    int folder_length = size <= ENTRY_BYTES ? find_entry(key, true, path) : 0;
    if (!folder_length)
        return;

    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return;
    bool written = writev(file, parts, 3) == (ssize_t)size;
    if (close(file) != 0 || !written || rename(temporary, path) != 0)
        unlink(temporary);
    path[folder_length] = 0;
    trim(path);
}
