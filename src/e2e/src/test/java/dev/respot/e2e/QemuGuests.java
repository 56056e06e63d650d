package dev.respot.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.respot.cloudmodel.Guest;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.MetadataServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Machines as Debian under qemu, on a network where only the local cloud answers. */
final class QemuGuests implements Guest.Factory {
  private static final String CLOUD = "10.0.2.100:80";

  private final Path image;
  private final Path folder;
  private final Supplier<LocalCloud> cloud;

  /** How many blank disks each machine gets under the names of local SSDs. */
  volatile int localSsds;

  /** The image is the folder that {@code src/e2e/guest/build} filled. */
  QemuGuests(Path image, Path folder, Supplier<LocalCloud> cloud) {
    this.image = image;
    this.folder = folder;
    this.cloud = cloud;
  }

  /** What every machine has written to its serial port, through all its boots. */
  List<String> console() throws IOException {
    Path file = folder.resolve("console.log");
    return Files.exists(file)
        ? new String(Files.readAllBytes(file), UTF_8).lines().toList()
        : List.of();
  }

  @Override
  public Guest boot(Guest.Host host) {
    MetadataServer.View view = cloud.get().metadata().open(host);
    try {
      return new Running(host, view, start(qemu(disk(host), view)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path disk(Guest.Host host) throws IOException {
    Path disk = folder.resolve(host.machineId() + ".qcow2");
    if (!Files.exists(disk)) {
      String base = "-b" + image.resolve("disk.raw");
      start(List.of("qemu-img", "create", "-fqcow2", "-Fraw", base, disk.toString()))
          .onExit()
          .join();
    }
    return disk;
  }

  private List<String> ssds(Path disk) throws IOException {
    List<String> options = new ArrayList<>();
    for (int i = 0; i < localSsds; i++) {
      String file = disk + "-ssd-" + i;
      start(List.of("qemu-img", "create", "-fqcow2", file, "2G")).onExit().join();
      options.addAll(List.of("-drive", "if=none,cache=unsafe,id=ssd%d,file=%s".formatted(i, file)));
      options.addAll(
          List.of(
              "-device",
              "virtio-blk-pci,addr=1%d,drive=ssd%d,serial=local-nvme-ssd-%d".formatted(i, i, i)));
    }
    return options;
  }

  private List<String> qemu(Path disk, MetadataServer.View view) throws IOException {
    String kernelLine =
        String.join(
            " ",
            "root=/dev/vda rw console=ttyS0 apparmor=0 quiet",
            "systemd.setenv=GCE_METADATA_HOST=" + CLOUD + view.path(),
            "systemd.setenv=STORAGE_EMULATOR_HOST=http://" + CLOUD,
            "systemd.setenv=SECRET_MANAGER_EMULATOR_HOST=http://" + CLOUD);
    String relay = "socat - TCP:" + URI.create(cloud.get().endpoint()).getAuthority();
    return Stream.of(
            List.of("qemu-system-x86_64", "-accel", "tcg", "-m", "768", "-nodefaults"),
            List.of("-display", "none", "-monitor", "stdio", "-serial", "chardev:console"),
            List.of("-chardev", "file,id=console,append=on,path=" + folder.resolve("console.log")),
            List.of("-kernel", image + "/vmlinuz", "-initrd", image + "/initrd"),
            List.of("-append", kernelLine),
            List.of("-drive", "if=virtio,cache=unsafe,file=" + disk),
            ssds(disk),
            List.of("-netdev", "user,id=net,restrict=on,guestfwd=tcp:" + CLOUD + "-cmd:" + relay),
            List.of("-device", "virtio-net-pci,netdev=net,romfile=", "-device", "virtio-rng-pci"))
        .flatMap(List::stream)
        .toList();
  }

  private Process start(List<String> command) throws IOException {
    return new ProcessBuilder(command)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .redirectError(ProcessBuilder.Redirect.appendTo(folder.resolve("console.log").toFile()))
        .start();
  }

  private final class Running implements Guest {
    private final MetadataServer.View view;
    private final Process qemu;
    private volatile Runnable onHalt;

    Running(Guest.Host host, MetadataServer.View view, Process qemu) {
      this.view = view;
      this.qemu = qemu;
      onHalt = host.onPowerOff();
      var unused = qemu.onExit().thenRun(() -> onHalt.run());
    }

    @Override
    public void notice() {
      view.announcePreemption();
    }

    @Override
    public void shutDown(Runnable halted) {
      onHalt = halted;
      try {
        qemu.getOutputStream().write("system_powerdown\n".getBytes(UTF_8));
        qemu.getOutputStream().flush();
      } catch (IOException e) {
        halted.run(); // It has exited already.
      }
    }

    @Override
    public void powerOff() {
      onHalt = () -> {};
      cloud.get().metadata().close(view);
      qemu.destroyForcibly().onExit().join();
    }
  }
}
