<?xml version="1.0" encoding="UTF-8"?>
<!-- How the nodes use Fast DDS, unless the environment says otherwise. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="td_robot" is_default_profile="true">
    <rtps>
      <!-- Listen on UDP only; td_robot/nodes/transport.py says why. -->
      <defaultUnicastLocatorList>
        <locator><udpv4/></locator>
      </defaultUnicastLocatorList>
      <!-- A new node announces itself before it listens, so it often misses our answer and waits
           for our next announcement. By default that comes every 3 s. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
