package aegis.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class MountInfoTest {
  private static final List<MountInfo> HYBRID =
      MountInfo.parse(
          """
          31 23 0:27 / /sys/fs/cgroup/unified rw shared:10 - cgroup2 cgroup2 rw,nsdelegate
          35 23 0:31 / /sys/fs/cgroup/cpu,cpuacct rw shared:14 - cgroup cgroup rw,cpu,cpuacct
          36 23 0:32 /docker/ab /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory
          """);

  @Property(seed = "1")
  void aMountPointIsReadWhateverItsName(
      @ForAll @StringLength(max = 12) @Chars({' ', '\t', '\n', '\\', '-', '0', '4', 'é'})
          String name) {
    String escaped =
        name.replace("\\", "\\134")
            .replace(" ", "\\040")
            .replace("\t", "\\011")
            .replace("\n", "\\012");
    assertThat(MountInfo.parse("1 2 0:3 / /" + escaped + " rw master:1 - ext4 /dev/sda rw\n"))
        .containsExactly(new MountInfo("/", "/" + name, "ext4", "rw"));
  }

  @Test
  void aControllerIsFoundInItsOwnHierarchy() {
    String membership = "5:cpuset:/other\n4:cpu,cpuacct:/job\n0::/user.slice";
    assertThat(CgroupLocator.own(membership, HYBRID, "cpu"))
        .contains(Path.of("/sys/fs/cgroup/cpu,cpuacct/job"));
    assertThat(CgroupLocator.own(membership, HYBRID, CgroupLocator.UNIFIED))
        .contains(Path.of("/sys/fs/cgroup/unified/user.slice"));
    assertThat(CgroupLocator.own(membership, HYBRID, "pids")).isEmpty();
  }

  @Test
  void inAContainerOnlyTheMountedPartOfAHierarchyIsUsed() {
    assertThat(CgroupLocator.own("3:memory:/docker/ab/job", HYBRID, "memory"))
        .contains(Path.of("/sys/fs/cgroup/memory/job"));
    assertThat(CgroupLocator.own("3:memory:/docker/abc", HYBRID, "memory")).isEmpty();
    assertThat(CgroupLocator.own("0::/../sibling", HYBRID, CgroupLocator.UNIFIED)).isEmpty();
  }
}
