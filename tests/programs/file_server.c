/*
 * Serves the files under the current folder over HTTP, on loopback. It prints its port, and then
 * each path that is asked for. While a file named `hold` exists, those that it has must wait.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static void serve(int client)
{
	char request[4096] = "", path[256] = "";
	struct stat status;
	ssize_t got = 1;

	for (size_t size = 0; got > 0 && !strstr(request, "\r\n\r\n"); size += got)
		got = read(client, request + size, sizeof(request) - 1 - size);
	sscanf(request, "GET /%255[a-z0-9/]", path);
	dprintf(STDOUT_FILENO, "asked for %s\n", path);
	int file = *path == '/' ? -1 : open(path, O_RDONLY);

	if (file < 0 || fstat(file, &status)) {
		dprintf(client, "HTTP/1.0 404 Not Found\r\nContent-Length: 0\r\n\r\n");
		return;
	}
	while (!access("hold", F_OK))
		usleep(10000);
	dprintf(client, "HTTP/1.0 200 OK\r\nContent-Length: %lld\r\n\r\n",
		(long long)status.st_size);
	while (sendfile(client, file, NULL, status.st_size) > 0)
		;
	close(file);
}

int main(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int server = socket(AF_INET, SOCK_STREAM, 0);

	signal(SIGPIPE, SIG_IGN);
	if (bind(server, (struct sockaddr *)&address, size) || listen(server, 16) ||
	    getsockname(server, (struct sockaddr *)&address, &size))
		return 1;
	dprintf(STDOUT_FILENO, "%d is the port\n", ntohs(address.sin_port));
	for (int client; (client = accept(server, NULL, NULL)) >= 0; close(client))
		serve(client);
	return 1;
}
