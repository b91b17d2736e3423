package servertest

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	startTimeout = 5 * time.Minute
	stepTimeout  = 2 * time.Minute
)

// An installation is a Trino server directory and the Java that runs it.
type installation struct{ serverDirectory, javaPath string }

// findInstallation reads WLMSIM_TRINO: a conda environment with trino-server, or an unpacked server archive.
func findInstallation(t *testing.T) installation {
	prefix := os.Getenv("WLMSIM_TRINO")
	if prefix == "" {
		t.Skip("WLMSIM_TRINO is not set; run make test-trino")
	}
	found := installation{filepath.Join(prefix, "opt", "trino-server"), filepath.Join(prefix, "bin", "java")}
	if _, err := os.Stat(found.serverDirectory); err != nil {
		found = installation{prefix, "java"}
	}
	if _, err := os.Stat(filepath.Join(found.serverDirectory, "plugin")); err != nil {
		t.Fatalf("WLMSIM_TRINO=%s is not the absolute path of a Trino installation: %v", prefix, err)
	}
	return found
}

// A server is a Trino process that listens on loopback only.
type server struct {
	url, version string
	client       *http.Client
	// stopProcess returns once the process has exited. It may be called again.
	stopProcess func()
}

// watchdogScript runs its arguments, and kills them when standard input closes. That also happens if the test
// process is interrupted or killed.
const watchdogScript = `exec 3<&0; (trap '' INT TERM HUP; read -r _ <&3; kill -KILL $$ 2>/dev/null) & exec "$@"`

const configProperties = `coordinator=true
node-scheduler.include-coordinator=true
http-server.http.port=%[1]d
http-server.log.enabled=false
discovery.uri=http://127.0.0.1:%[1]d
query.client.timeout=1h
query.max-history=100
query.min-expire-age=1m
`

// startServer starts Trino with the text of resource-groups.json, and stops it when the test ends.
func startServer(t *testing.T, trinoInstallation installation, resourceGroups []byte, jvmOptions ...string) *server {
	t.Helper()
	directory, port := t.TempDir(), findFreePort(t)
	for name, content := range map[string]string{
		"etc/config.properties":            fmt.Sprintf(configProperties, port),
		"etc/resource-groups.properties":   "resource-groups.configuration-manager=file\nresource-groups.config-file=etc/resource-groups.json\n",
		"etc/resource-groups.json":         string(resourceGroups),
		"etc/catalog/tpch.properties":      "connector.name=tpch\n",
		"etc/catalog/memory.properties":    "connector.name=memory\nmemory.max-data-per-node=2GB\n",
		"etc/catalog/blackhole.properties": "connector.name=blackhole\n",
	} {
		writeFile(t, filepath.Join(directory, name), []byte(content))
	}
	requireSuccess(t, os.Mkdir(filepath.Join(directory, "plugin"), 0o755))
	for _, plugin := range []string{"tpch", "memory", "blackhole", "resource-group-managers", "http-event-listener"} {
		requireSuccess(t, os.Symlink(filepath.Join(trinoInstallation.serverDirectory, "plugin", plugin), filepath.Join(directory, "plugin", plugin)))
	}
	logFile, err := os.Create(filepath.Join(directory, "server.log"))
	requireSuccess(t, err)
	defer logFile.Close()

	arguments := append([]string{"-c", watchdogScript, "sh", trinoInstallation.javaPath}, jvmOptions...)
	command := exec.Command("sh", append(arguments, "-Xmx4G", "-XX:+UseG1GC", "-XX:G1HeapRegionSize=32M", "-Djdk.attach.allowAttachSelf=true",
		"-Dconfig=etc/config.properties", "-Dnode.environment=wlmsim", "-Dnode.id=wlmsim", "-Dnode.bind-ip=127.0.0.1", "-Dnode.internal-address=127.0.0.1",
		"-cp", filepath.Join(trinoInstallation.serverDirectory, "lib", "*"), "io.trino.server.TrinoServer")...)
	command.Dir, command.Stdout, command.Stderr = directory, logFile, logFile
	stdin, err := command.StdinPipe()
	requireSuccess(t, err)
	requireSuccess(t, command.Start())
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // the process only ends by a signal or a failure, which the log shows
		close(exited)
	}()
	s := &server{
		url:         fmt.Sprintf("http://127.0.0.1:%d", port),
		client:      &http.Client{Timeout: stepTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
		stopProcess: func() { _ = stdin.Close(); <-exited },
	}
	t.Cleanup(s.stopProcess)
	waitUntil(t, "the server has started", startTimeout, 250*time.Millisecond, func() bool {
		select {
		case <-exited:
			log, _ := os.ReadFile(logFile.Name())
			t.Fatalf("Trino exited during start-up:\n%s", log[max(0, len(log)-6000):])
		default:
		}
		var info struct {
			Starting    bool
			NodeVersion struct{ Version string }
		}
		err := s.sendRequest(http.MethodGet, s.url+"/v1/info", "", nil, &info)
		s.version = info.NodeVersion.Version
		return err == nil && !info.Starting
	})
	return s
}

func findFreePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireSuccess(t, err)
	requireSuccess(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

var errNotFound = errors.New("HTTP status 404")

// sendRequest decodes the JSON response into result, unless that is nil. The default user is admin.
func (s *server) sendRequest(method, url, body string, headers map[string]string, result any) error {
	if !strings.HasPrefix(url, s.url+"/") {
		return fmt.Errorf("%s is not a URL of the test server %s", url, s.url)
	}
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("X-Trino-User", "admin")
	for name, value := range headers {
		request.Header.Set("X-Trino-"+name, value)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	content, err := io.ReadAll(response.Body)
	switch err = cmp.Or(err, response.Body.Close()); {
	case err != nil:
		return err
	case response.StatusCode == http.StatusNotFound:
		return errNotFound
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s: %s", method, url, response.Status, content)
	case result == nil:
		return nil
	}
	return json.Unmarshal(content, result, json.MatchCaseInsensitiveNames(true))
}

// A queryResponse is one response of Trino's client protocol.
type queryResponse struct {
	ID, NextURI string
	Columns     []struct{ Name string }
	Data        [][]jsontext.Value
	Error       *struct{ ErrorName, Message string }
}

func (s *server) submitQuery(sql string, headers map[string]string) (response queryResponse, err error) {
	err = s.sendRequest(http.MethodPost, s.url+"/v1/statement", sql, headers, &response)
	return response, err
}

// fetchNextResponse follows NextURI. The server dispatches a query at the first such request.
func (s *server) fetchNextResponse(previous queryResponse, urlSuffix string) (response queryResponse, err error) {
	err = s.sendRequest(http.MethodGet, previous.NextURI+urlSuffix, "", nil, &response)
	return response, err
}

// fetchLastResponse runs sql until it finishes or fails.
func (s *server) fetchLastResponse(sql string, headers map[string]string) (queryResponse, error) {
	response, err := s.submitQuery(sql, headers)
	for err == nil && response.NextURI != "" {
		response, err = s.fetchNextResponse(response, "")
	}
	return response, err
}

// executeQuery runs sql, which must not fail, and returns its query id.
func (s *server) executeQuery(sql string, headers map[string]string) (string, error) {
	response, err := s.fetchLastResponse(sql, headers)
	if err == nil && response.Error != nil {
		err = fmt.Errorf("%s: %s: %s", sql, response.Error.ErrorName, response.Error.Message)
	}
	return response.ID, err
}

func waitUntil(t *testing.T, condition string, timeout, interval time.Duration, isMet func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeout); !isMet(); time.Sleep(interval) {
		if time.Now().After(deadline) {
			t.Fatalf("timeout of %v while waiting until %s", timeout, condition)
		}
	}
}

func requireSuccess(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	requireSuccess(t, os.MkdirAll(filepath.Dir(path), 0o755))
	requireSuccess(t, os.WriteFile(path, content, 0o644))
}
