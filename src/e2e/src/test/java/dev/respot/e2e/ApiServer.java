package dev.respot.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** A real etcd, kube-apiserver, Job controller and garbage collector, on loopback. */
final class ApiServer implements AutoCloseable {
  private final Path programs;
  private final Path folder;
  private final String adminToken = UUID.randomUUID().toString();
  private final Deque<Process> processes = new ArrayDeque<>();
  final String address = "127.0.0.1:" + ThisHost.freePort();

  /** {@code users} has each one's name by its token. */
  ApiServer(Path prefix, Path folder, Map<String, String> users)
      throws IOException, GeneralSecurityException {
    this.programs = prefix;
    this.folder = Files.createDirectories(folder);
    StringBuilder tokens = new StringBuilder(adminToken + ",admin,0,system:masters\n");
    users.forEach((token, name) -> tokens.append(String.join(",", token, name, name)).append('\n'));
    Files.writeString(folder.resolve("tokens.csv"), tokens);
    byte[] key = KeyPairGenerator.getInstance("RSA").generateKeyPair().getPrivate().getEncoded();
    Files.writeString(
        folder.resolve("sa.key"),
        "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
            .formatted("PRIVATE KEY", Base64.getMimeEncoder().encodeToString(key)));
    Files.writeString(
        folder.resolve("config"),
        """
        current-context: c
        contexts: [{name: c, context: {cluster: c, user: u}}]
        clusters: [{name: c, cluster: {server: "https://%s", certificate-authority: certs/apiserver.crt}}]
        users: [{name: u, user: {token: %s}}]
        """
            .formatted(address, adminToken));
  }

  void start() throws IOException {
    String etcd = "http://127.0.0.1:" + ThisHost.freePort();
    start(
        "etcd --data-dir=data --listen-client-urls=%1$s --advertise-client-urls=%1$s --listen-peer-urls=http://127.0.0.1:%2$d"
            .formatted(etcd, ThisHost.freePort()));
    start(
        """
        kube-apiserver --etcd-servers=%s --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port=%s
        --endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=tokens.csv --authorization-mode=RBAC
        --service-cluster-ip-range=10.0.0.0/24 --service-account-issuer=https://127.0.0.1
        --service-account-key-file=sa.key --service-account-signing-key-file=sa.key"""
            .formatted(etcd, address.replaceFirst(".*:", "")));
    await()
        .atMost(Rig.PATIENCE)
        .ignoreExceptions()
        .until(() -> kubectl("", "get", "--raw=/readyz").contains("ok"));
  }

  /** The garbage collector learns of kinds only now and then, so the CRD comes first. */
  void install(Path crd) throws IOException {
    kubectl("", "create", "-f", crd.toString());
    await()
        .atMost(Rig.PATIENCE)
        .ignoreExceptions()
        .until(() -> kubectl("", "get", "jobsets") != null);
    start(
        "kube-controller-manager --kubeconfig=config --secure-port=0 --leader-elect=false --controllers=job,garbagecollector");
  }

  /** Applies a Terraform module as the cluster's owner. */
  void apply(Path module, JsonNode variables) throws IOException {
    Path copy = Files.createDirectories(folder.resolve("terraform"));
    try (Stream<Path> files = Files.list(module)) {
      for (Path file : files.filter(it -> it.toString().endsWith(".tf")).toList()) {
        Files.copy(file, copy.resolve(file.getFileName()));
      }
    }
    Files.writeString(copy.resolve("terraform.tfvars.json"), variables.toString());
    run(
        "",
        "terraform",
        "-chdir=terraform",
        "init",
        "-no-color",
        "-plugin-dir=" + programs.resolve("plugins"));
    run("", "terraform", "-chdir=terraform", "apply", "-no-color", "-auto-approve");
  }

  String certificate() throws IOException {
    return Base64.getEncoder()
        .encodeToString(Files.readAllBytes(folder.resolve("certs/apiserver.crt")));
  }

  /** As the cluster's owner. It must succeed. */
  String kubectl(String input, String... arguments) {
    return run(
        input,
        Stream.concat(Stream.of("kubectl", "--cache-dir=cache"), Stream.of(arguments))
            .toArray(String[]::new));
  }

  private String run(String input, String... command) {
    try {
      Process process = builder(command).start();
      try (var in = process.getOutputStream()) {
        in.write(input.getBytes(UTF_8));
      }
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (process.onExit().join().exitValue() != 0) {
        throw new IOException(List.of(command) + " failed: " + output);
      }
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void start(String line) throws IOException {
    String[] command = line.split("\\s+", -1);
    processes.push(
        builder(command).redirectOutput(folder.resolve(command[0] + ".log").toFile()).start());
  }

  private ProcessBuilder builder(String... command) {
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
    builder.command().set(0, programs.resolve("bin").resolve(command[0]).toString());
    String config = folder.resolve("config").toString();
    builder
        .environment()
        .putAll(
            Map.of("KUBECONFIG", config, "KUBE_CONFIG_PATH", config, "CHECKPOINT_DISABLE", "1"));
    return builder;
  }

  @Override
  public void close() {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
  }
}
