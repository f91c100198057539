package dev.tilewright.device.program;

/** Why the compiler moves a tensor. */
public enum IoKind {
  HOST_LOAD("HostLoad"),
  HOST_STORE("HostStore"),
  REMOTE_LOAD("RemoteLoad"),
  REMOTE_STORE("RemoteStore"),
  ALL_GATHER("AllGather"),
  IPU_COPY("IpuCopy"),
  IO_TILE_COPY("IoTileCopy"),
  CALL_COPY("CallCopy"),
  STASH("Stash"),
  RESTORE("Restore");

  private final String label;

  IoKind(String label) {
    this.label = label;
  }

  /** The name in reports, which is PopART's where it has one. */
  public String label() {
    return label;
  }
}
