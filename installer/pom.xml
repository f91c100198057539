<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.tilewright</groupId>
    <artifactId>tilewright</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>tilewright-installer</artifactId>
  <description>Packages the application with its own Java runtime.</description>

  <properties>
    <packager.java>java</packager.java>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-app</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <!-- No toolchain is selected when Maven's own JDK will do. -->
      <id>maven-on-25</id>
      <activation>
        <jdk>25</jdk>
      </activation>
      <properties>
        <packager.java>${java.home}/bin/java</packager.java>
      </properties>
    </profile>
    <profile>
      <id>installer</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>build-classpath</goal>
                </goals>
                <configuration>
                  <includeScope>runtime</includeScope>
                  <outputFile>${project.build.directory}/classpath.txt</outputFile>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <version>3.5.0</version>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <!-- The JDK that compiled it, whatever is on the PATH or runs Maven. -->
                  <executable>${packager.java}</executable>
                  <toolchain>jdk</toolchain>
                  <arguments>
                    <argument>-Djava.awt.headless=true</argument>
                    <argument>-cp</argument>
                    <argument>${project.build.outputDirectory}</argument>
                    <argument>dev.tilewright.installer.Packager</argument>
                    <argument>${project.basedir}/..</argument>
                    <argument>${project.version}</argument>
                  </arguments>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
