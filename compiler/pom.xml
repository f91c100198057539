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

  <artifactId>tilewright-compiler</artifactId>
  <description>From a model and its settings to a program: passes and planners.</description>

  <dependencies>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-onnx</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-device</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-runtime</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
