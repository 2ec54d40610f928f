<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.aegis</groupId>
  <artifactId>aegis-parent</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>

  <name>Aegis</name>
  <description>Runs an agent's untrusted tools as confined, revocable capabilities.</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <modules>
    <module>aegis-api</module>
    <module>aegis-host</module>
    <module>plugins</module>
    <module>distribution</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2026-01-01T00:00:00Z</project.build.outputTimestamp>
    <root>${maven.multiModuleProjectDirectory}</root>
    <jackson.version>2.23.0</jackson.version>
    <slf4j.version>2.0.20</slf4j.version>
    <c.flags>-Wall -Wextra</c.flags>
    <javadoc.skip>true</javadoc.skip>
    <errorprone>-Xplugin:ErrorProne -XepDisableWarningsInGeneratedCode</errorprone>
    <!-- -module: aegis.api exports a package to aegis.host, which is built later.
         -exports: the API's JSpecify annotations are not a dependency of its users.
         -try: a resource may be declared only so that it is closed. -->
    <xlint>-Xlint:all,-module,-exports,-try,-processing</xlint>
    <!-- A test's JVM lives too briefly to gain from the optimizing compiler or a concurrent collector. -->
    <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>com.fasterxml.jackson</groupId>
        <artifactId>jackson-bom</artifactId>
        <version>${jackson.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>6.1.3</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.slf4j</groupId>
        <artifactId>slf4j-api</artifactId>
        <version>${slf4j.version}</version>
      </dependency>
      <dependency>
        <groupId>org.slf4j</groupId>
        <artifactId>slf4j-simple</artifactId>
        <version>${slf4j.version}</version>
      </dependency>
      <dependency>
        <groupId>net.jqwik</groupId>
        <artifactId>jqwik</artifactId>
        <version>1.9.3</version>
        <scope>test</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <compilerArgs>
              <!-- Without this, each start of the JVM generates about fifty classes for string concatenation. -->
              <arg>-XDstringConcat=inline</arg>
            </compilerArgs>
          </configuration>
          <executions>
            <execution>
              <id>default-testCompile</id>
              <configuration>
                <useModulePath>false</useModulePath>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.6</version>
          <configuration>
            <useModulePath>false</useModulePath>
            <environmentVariables>
              <LC_ALL>C.UTF-8</LC_ALL>
            </environmentVariables>
            <properties>
              <configurationParameters>
                junit.jupiter.execution.timeout.default = 5m
                jqwik.database =
                jqwik.seeds.whenfixed = ALLOW
                jqwik.reporting.onlyfailures = true
                jqwik.tries.default = 300
              </configurationParameters>
            </properties>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-assembly-plugin</artifactId>
          <version>3.8.0</version>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.4</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <includes>
                <include>**/src/*/java/**/*.java</include>
              </includes>
              <excludes>
                <exclude>**/target/**</exclude>
              </excludes>
              <googleJavaFormat>
                <version>1.28.0</version>
                <reflowLongStrings>true</reflowLongStrings>
              </googleJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- ./verify turns this on. A plain build leaves it off, so that a newer JDK's warnings cannot fail a user's build. -->
    <profile>
      <id>lint</id>
      <properties>
        <c.flags>-Wall -Wextra -Werror</c.flags>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <showWarnings>true</showWarnings>
              <compilerArgs>
                <arg>${xlint}</arg>
                <arg>-XDstringConcat=inline</arg>
                <arg>-Werror</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <arg>${errorprone} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=aegis</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.self="override">
                    <arg>-Xlint:all,-try,-processing</arg>
                    <arg>-Werror</arg>
                    <arg>-XDcompilePolicy=simple</arg>
                    <arg>--should-stop=ifError=FLOW</arg>
                    <arg>${errorprone} -Xep:NullAway:OFF -XepOpt:NullAway:AnnotatedPackages=aegis</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- The quick form of ./verify turns this on instead of the lint profile. It keeps the compilers'
         own warnings, but not Error Prone, which takes several times as long as compiling. -->
    <profile>
      <id>quick</id>
      <properties>
        <c.flags>-Wall -Wextra -Werror</c.flags>
        <excludedGroups>slow</excludedGroups>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <showWarnings>true</showWarnings>
              <failOnWarning>true</failOnWarning>
              <compilerArgs combine.children="append">
                <arg>${xlint}</arg>
              </compilerArgs>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- Adds a source jar to each module, and a Javadoc jar to each that has a public API. -->
    <profile>
      <id>release</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-source-plugin</artifactId>
            <version>3.4.0</version>
            <executions>
              <execution>
                <goals>
                  <goal>jar-no-fork</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-javadoc-plugin</artifactId>
            <version>3.12.0</version>
            <configuration>
              <skip>${javadoc.skip}</skip>
              <doclint>all,-missing</doclint>
              <detectOfflineLinks>false</detectOfflineLinks>
              <quiet>true</quiet>
              <excludePackageNames>aegis.api.mint:aegis.spi.secrets</excludePackageNames>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>jar</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
