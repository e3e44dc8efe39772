/* Messages and the progress line on standard error, from any thread. */
#include "support/terminal.h"

#include "common/bytes.h"

#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool shows_progress;

phrase phrase_of(const char *format, ...)
{
    phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

phrase bytes_phrase(uint64_t bytes)
{
    cwi_amount amount = cwi_byte_amount(bytes);
    return phrase_of("%.*f %s", !amount.is_whole, amount.value, amount.unit);
}

phrase seconds_phrase(double seconds)
{
    if (seconds < 1) {
        return phrase_of("%.*f ms", seconds < 0.1 ? 2 : 0, seconds * 1e3);
    }
    if (seconds < 100) {
        return phrase_of("%.*f s", seconds < 10 ? 2 : 1, seconds);
    }
    return seconds < 6000 ? phrase_of("%.1f min", seconds / 60)
                          : phrase_of("%.1f h", seconds / 3600);
}

char *spell_out(const char *text, bool only_ascii)
{
    char *spelled = allocate(strlen(text) * 4 + 1, 1);
    char *end = spelled;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if ((*at < ' ' && *at != '\n' && *at != '\t') || *at == 127 || (only_ascii && *at > 127)) {
            end += snprintf(end, 5, "\\x%02x", *at);
        } else {
            *end++ = (char)*at;
        }
    }
    return spelled;
}

void print_line(FILE *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);

    char *line = spell_out(text, false);
    pthread_mutex_lock(&lock);
    fprintf(file, "%s%s\n", shows_progress ? ERASE_LINE : "", line);
    shows_progress = false;
    pthread_mutex_unlock(&lock);
    free(line);
    free(text);
}

static int compare_topics(const void *a, const void *b)
{
    return strcmp(a, b);
}

void warn_once(const char *topic, const char *format, ...)
{
    static void *topics;
    pthread_mutex_lock(&lock);
    bool is_new = !tfind(topic, &topics, compare_topics);
    if (is_new) {
        allocated(tsearch(allocated(strdup(topic)), &topics, compare_topics));
    }
    pthread_mutex_unlock(&lock);
    if (is_new) {
        va_list arguments;
        va_start(arguments, format);
        char *text = text_vformat(format, arguments);
        va_end(arguments);
        say("%s", text);
        free(text);
    }
}

void show_progress(const char *text)
{
    /* A line that wrapped could not be erased. */
    struct winsize window = {0};
    int width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    pthread_mutex_lock(&lock);
    fprintf(stderr, ERASE_LINE "%.*s", width - 1, text);
    shows_progress = true;
    pthread_mutex_unlock(&lock);
}
