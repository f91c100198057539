@echo off
rem Builds what has changed and runs Tilewright. JAVA_HOME must name a JDK 25.
setlocal
set "ROOT=%~dp0"
findstr /r /c:"JAVA_VERSION=.25" "%JAVA_HOME%\release" >nul 2>&1
if errorlevel 1 (
  echo tilewright: set JAVA_HOME to a JDK 25, such as Eclipse Temurin 25. 1>&2
  exit /b 1
)
call mvn -B -q -f "%ROOT%pom.xml" -Dquick -Dmaven.test.skip -Dspotless.check.skip -pl app -am package 1>&2
if errorlevel 1 exit /b 1

rem The class path is longer than a command line may be, so Java reads it from a file.
powershell -NoProfile -Command "$p = $env:ROOT + 'app\target\classes;' + (Get-Content -Raw -Encoding UTF8 ($env:ROOT + 'app\target\classpath.txt')); Set-Content ($env:ROOT + 'app\target\launcher.args') ('-cp ' + [char]34 + $p.Replace('\', '/') + [char]34)"
set ORT_DISABLE_TELEMETRY=1
"%JAVA_HOME%\bin\java" "@%ROOT%jvm.options" %JAVA_OPTS% "@%ROOT%app\target\launcher.args" dev.tilewright.app.Main %*
