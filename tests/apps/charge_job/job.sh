case "$1 $LANGUAGE" in
  "build go") CGO_ENABLED=0 GOTOOLCHAIN=local go build -o charge charge.go ;;
  "build java") javac -J-XX:TieredStopAtLevel=1 Charge.java ;;
  "run go") exec ./charge ;;
  "run java") exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC Charge ;;
  "run ruby") exec ruby charge.rb ;;
  "run php") exec php charge.php ;;
esac
