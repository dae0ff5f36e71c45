/* A bot over stdio that plays its first legal move, or with the argument "crash" reads address 0. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **arguments) {
    static char line[1 << 16];
    printf("{\"type\":\"hello\",\"protocol\":1,\"token\":\"%s\"}\n", getenv("DIAM_TOKEN"));
    while (!fflush(stdout) && fgets(line, sizeof line, stdin) && !strstr(line, "\"type\":\"quit\"")) {
        int id = atoi(strstr(line, "\"id\":") + strlen("\"id\":"));
        const char *moves = strstr(line, "\"legal_moves\":[");
        if (!moves)
            printf("{\"type\":\"ok\",\"id\":%d}\n", id);
        else if (count > 1 && !strcmp(arguments[1], "crash"))
            return *(volatile int *)0;
        else
            printf("{\"type\":\"move\",\"id\":%d,\"move\":%.5s}\n", id, strchr(moves, '[') + 1);
    }
    return 0;
}
