<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-plugin-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../parent</relativePath>
  </parent>
  <artifactId>aegis-lib-vm</artifactId>
  <description>Library plugin: guests, their snapshots, and the server of their files.</description>

  <properties>
    <plugin.dependencies>aegis-rung-toolkit@${project.version}</plugin.dependencies>
    <!-- Jackson is packed here for both VM rungs, so that each start links one copy of it. -->
    <plugin.libraries>xz,zstd-jni,jackson-core,jackson-jr-objects</plugin.libraries>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-rung-toolkit</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.tukaani</groupId>
      <artifactId>xz</artifactId>
      <version>1.12</version>
    </dependency>
    <dependency>
      <groupId>com.github.luben</groupId>
      <artifactId>zstd-jni</artifactId>
      <version>1.5.7-28</version>
      <classifier>linux_amd64</classifier>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.jr</groupId>
      <artifactId>jackson-jr-objects</artifactId>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <phase>generate-resources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>sh</executable>
              <commandlineArgs>../build-c.sh src/main/c target/classes/aegis/vm/file-server -static ${c.flags}</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
